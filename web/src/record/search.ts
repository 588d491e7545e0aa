// Finding runs by what is in their records.
import { ScrollText } from "lucide-react";
import { useEffect, useState } from "react";
import { create } from "zustand";
import { api, dataOf } from "../api/client";
import type { SearchHit } from "../api/types";
import { titleOf } from "../model/format";
import { links } from "../model/route";
import { navigate } from "../state/address";

const MIN_CHARS = 3;
const MAX_HITS = 8;
const TYPING_PAUSE_MS = 150;

/** The hit that was chosen last, at which its run's record opens. */
export const useChosenHit = create<{ hit?: SearchHit }>(() => ({}));

function show(hit: SearchHit) {
  useChosenHit.setState({ hit });
  navigate(links.review(hit.runId));
}

/** The palette's entries for the records that have the query's words. */
export function useRecordHits(query: string) {
  const text = query.trim();
  const [found, setFound] = useState({ text: "", hits: [] as SearchHit[] });
  useEffect(() => {
    if (text.length < MIN_CHARS) return;
    const request = new AbortController();
    const search = () =>
      dataOf(
        api.GET("/api/search", { params: { query: { text, limit: MAX_HITS } }, signal: request.signal }),
      ).then(
        (hits) => setFound({ text, hits }),
        // The rest of the palette works without the daemon.
        () => {},
      );
    const timer = setTimeout(search, TYPING_PAUSE_MS);
    return () => {
      clearTimeout(timer);
      request.abort();
    };
  }, [text]);
  return (found.text === text ? found.hits : []).map((hit) => ({
    label: hit.excerpt,
    detail: titleOf(hit.itemText),
    icon: ScrollText,
    action: () => show(hit),
  }));
}
