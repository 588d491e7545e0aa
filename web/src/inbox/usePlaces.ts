import { type PointerEvent, useRef, useState } from "react";
import type { Need } from "../model/attention";
import { arrange } from "./places";

/** A finger leaves the screen after every tap, and may be on its way to the next. */
const LINGER_AFTER_TOUCH_MS = 4000;

/** The cards' places, and the handlers by which their list tells that a pointer is over it. */
export function usePlaces(needs: Need[]) {
  const [hasPointer, setHasPointer] = useState(false);
  const leaving = useRef<number>(undefined);
  const [last, setLast] = useState(() => ({
    needs,
    hasPointer,
    ...arrange({ places: [], lastId: 0 }, needs, false),
  }));
  if (last.needs !== needs || last.hasPointer !== hasPointer)
    setLast({ needs, hasPointer, ...arrange(last, needs, hasPointer) });

  function onPointerOver() {
    clearTimeout(leaving.current);
    setHasPointer(true);
  }
  function onPointerLeave({ pointerType }: PointerEvent) {
    if (pointerType === "mouse") setHasPointer(false);
    else leaving.current = window.setTimeout(() => setHasPointer(false), LINGER_AFTER_TOUCH_MS);
  }
  return { places: last.places, listProps: { onPointerOver, onPointerLeave } };
}
