import { useEffect, useMemo, useState } from "react";
import { expandFromRawCode, type HunkData, markEdits, parseDiff, tokenize } from "react-diff-view";
import { api, dataOf, withId } from "../api/client";
import type { FileDiff } from "../api/types";
import { plural } from "../model/format";

/** Finding the changed words is quadratic in the worst case. */
const MAX_MARKED_CHARS = 20_000;
const MAX_COLOURED_CHARS = 100_000;
const LINES_AT_ONCE = 200;
/** What git shows around a change. A hunk that ends with fewer is at the file's end. */
const CONTEXT_LINES = 3;

/** Unchanged lines that are not shown, by their numbers in the old file. `end` is not among them. */
interface Gap {
  start: number;
  end: number;
  label: string;
}

function hunksOf(patch: string): HunkData[] {
  // Only the hunks are parsed, since quoted paths and a change of type confuse the parser.
  const start = patch.search(/^@@ /m);
  const text = `diff --git a/file b/file\n--- a/file\n+++ b/file\n${patch.slice(start)}`;
  return start < 0 ? [] : parseDiff(text).flatMap((parsed) => parsed.hunks);
}

/** The grammars are as large as the rest of the diff's code, so a diff shows before they are there. */
function useColours() {
  const [colours, setColours] = useState<typeof import("./colours")>();
  useEffect(() => void import("./colours").then(setColours, () => {}), []);
  return colours;
}

/** A file's hunks, with their colours and as much of the lines between them as a person has asked for. */
export function useHunks({ path, patch }: FileDiff) {
  const [hunks, setHunks] = useState(() => hunksOf(patch));
  const [oldLines, setOldLines] = useState<string[]>();
  const colours = useColours();
  const isOneFile = !patch.includes("\ndiff --git ");
  const oldBlob = isOneFile ? /^index (?!0+\.)(\w+)\.\./m.exec(patch)?.[1] : undefined;

  const tokens = useMemo(() => {
    const enhancers = patch.length < MAX_MARKED_CHARS ? [markEdits(hunks)] : [];
    const coloured = patch.length < MAX_COLOURED_CHARS ? colours?.forFile(path) : undefined;
    if (!isOneFile) return undefined;
    if (coloured) return tokenize(hunks, { ...coloured, enhancers });
    return enhancers.length ? tokenize(hunks, { enhancers }) : undefined;
  }, [path, patch, hunks, colours, isOneFile]);

  /** With the number of hunks as `index`, the gap after the last. */
  function gapBefore(index: number): Gap | undefined {
    const [above, below] = [hunks[index - 1], hunks[index]];
    const start = above ? above.oldStart + above.oldLines : 1;
    const mayGoOn =
      above?.changes.slice(-CONTEXT_LINES).filter(({ type }) => type === "normal").length === CONTEXT_LINES;
    const end = below?.oldStart ?? (oldLines ? oldLines.length + 1 : mayGoOn ? Infinity : start);
    const count = Math.min(end - start, LINES_AT_ONCE);
    if (!oldBlob || count <= 0) return undefined;
    if (!below) return { start, end: start + count, label: "Show what follows" };
    return { start: end - count, end, label: `Show ${plural(count, "more line")}` };
  }

  async function expand({ start, end }: Gap) {
    const load = async () =>
      (await dataOf(api.GET("/api/blobs/{id}", withId(oldBlob ?? "")))).text.replace(/\n$/, "").split("\n");
    const lines = oldLines ?? (await load());
    setOldLines(lines);
    if (start <= lines.length)
      setHunks((shown) => expandFromRawCode(shown, lines, start, Math.min(end, lines.length + 1)));
  }

  return { hunks, tokens, gapBefore, expand };
}
