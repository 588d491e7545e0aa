import { type RefObject, useLayoutEffect } from "react";
import { create } from "zustand";
import { links } from "../model/route";
import { navigate } from "../state/address";
import { itemKey, rowKey } from "./rows";

interface Cursor {
  /** The row that keys act on. */
  key?: string;
  hasFocus?: boolean;
  /** The row has yet to be scrolled to and focused. */
  wantsFocus: boolean;
  dragged?: { tentacleId: string; itemId: string };
}

export const useCursor = create<Cursor>(() => ({ wantsFocus: false }));

/** Follows the focus among rows with a `data-key`. React's own events miss what a closing dialog gives back. */
export function useFocusTracking(list: RefObject<HTMLElement | null>) {
  useLayoutEffect(() => {
    const listening = new AbortController();
    const leave = () => useCursor.setState({ hasFocus: false });
    function enter({ target }: Event) {
      const key = target instanceof Element && target.closest<HTMLElement>("[data-key]")?.dataset.key;
      if (key) useCursor.setState({ key, hasFocus: true });
    }
    list.current?.addEventListener("focusin", enter, { signal: listening.signal });
    list.current?.addEventListener("focusout", leave, { signal: listening.signal });
    return () => {
      listening.abort();
      leave();
    };
  }, [list]);
}

export const focusRow = (key: string) => useCursor.setState({ key, wantsFocus: true });

/** With no key, the board chooses. */
export const focusFirstItem = () => useCursor.setState({ key: undefined, wantsFocus: true });

export function showItem(tentacleId: string, itemId: string) {
  navigate(links.tentacle(tentacleId));
  focusRow(itemKey(tentacleId, itemId));
}

export const focusAddBox = (tentacleId: string) => focusRow(rowKey(tentacleId, "add"));
