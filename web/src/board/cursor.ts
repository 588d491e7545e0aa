import { create } from "zustand";
import type { Item } from "../api/types";
import { links } from "../model/route";
import { navigate } from "../state/address";
import { useTabState, writeTabState } from "../state/kept";
import { itemKey } from "./rows";

interface Cursor {
  /** The row that keys act on. */
  key?: string;
  hasFocus?: boolean;
  /** The row has yet to be scrolled to and focused. */
  wantsFocus: boolean;
  dragged?: { tentacleId: string; itemId: string };
}

export const useCursor = create<Cursor>(() => ({ wantsFocus: false }));

export const focusRow = (key: string) => useCursor.setState({ key, wantsFocus: true });

export function showItem(tentacleId: string, itemId: string) {
  navigate(links.tentacle(tentacleId));
  focusRow(itemKey(tentacleId, itemId));
}

/** The item being reworded. It is held by id, so the editor follows it through edits of the file. */
export interface Rewording {
  tentacleId: string;
  itemId: string;
  original: string;
}

export const useRewording = () => useTabState<Rewording>("rewording");

export const rewordingDraftKey = (tentacleId: string, itemId: string) =>
  `reword:${itemKey(tentacleId, itemId)}`;

export function startRewording(tentacleId: string, item: Item) {
  writeTabState("rewording", { tentacleId, itemId: item.id, original: item.text } satisfies Rewording);
}
