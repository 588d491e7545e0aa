import { useEffect, useRef, useState } from "react";
import type { Need } from "../model/attention";
import { arrange } from "./places";

/** A finger leaves the screen after every tap, and may be on its way to the next. */
const LINGER_AFTER_TOUCH_MS = 4000;

function usePointerOver() {
  const ref = useRef<HTMLDivElement>(null);
  const [isOver, setOver] = useState(false);
  // React's own `onPointerLeave` stays silent once the element under the pointer has been removed.
  useEffect(() => {
    const listening = new AbortController();
    let leaving: number | undefined;
    function enter() {
      clearTimeout(leaving);
      setOver(true);
    }
    function leave({ pointerType }: PointerEvent) {
      if (pointerType === "mouse") setOver(false);
      else leaving = window.setTimeout(() => setOver(false), LINGER_AFTER_TOUCH_MS);
    }
    ref.current?.addEventListener("pointerover", enter, { signal: listening.signal });
    ref.current?.addEventListener("pointerleave", leave, { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return { ref, isOver };
}

/** The cards' places, and the ref for the list that shows them. */
export function usePlaces(needs: Need[]) {
  const { ref, isOver } = usePointerOver();
  const [last, setLast] = useState(() => ({ needs, isOver, ...arrange({ places: [], lastId: 0 }, needs, false) }));
  if (last.needs !== needs || last.isOver !== isOver) setLast({ needs, isOver, ...arrange(last, needs, isOver) });
  return { places: last.places, listRef: ref };
}
