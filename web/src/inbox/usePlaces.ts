import { useEffect, useRef, useState } from "react";
import type { Need } from "../model/attention";
import { arrange } from "./places";

/** Only a mouse shows that it has gone. A finger may come down anywhere at any time, so it always counts. */
function usePointerOver() {
  const ref = useRef<HTMLDivElement>(null);
  const [isOver, setOver] = useState(() => matchMedia("(hover: none)").matches);
  // React's own `onPointerLeave` stays silent once the element under the pointer has been removed.
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    ref.current?.addEventListener("pointerover", () => setOver(true), { signal });
    ref.current?.addEventListener("pointerleave", (event) => setOver(event.pointerType !== "mouse"), {
      signal,
    });
    return () => listening.abort();
  }, []);
  return { ref, isOver };
}

/** The cards' places, and the ref for the list that shows them. */
export function usePlaces(needs: Need[]) {
  const { ref, isOver } = usePointerOver();
  const [last, setLast] = useState(() => ({
    needs,
    isOver,
    ...arrange({ places: [], lastId: 0 }, needs, false),
  }));
  if (last.needs !== needs || last.isOver !== isOver)
    setLast({ needs, isOver, ...arrange(last, needs, isOver) });
  return { places: last.places, listRef: ref };
}
