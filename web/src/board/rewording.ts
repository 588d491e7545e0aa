// Edits of items' texts that are not saved yet. They are held by id, and so follow edits of the file.
import type { Item } from "../api/types";
import { readDraft, useDraft, useTabState, writeDraft, writeTabState } from "../state/kept";
import { focusRow } from "./cursor";
import { itemKey } from "./rows";

export interface Rewording {
  tentacleId: string;
  itemId: string;
  /** The item's text when typing began. */
  original: string;
  text: string;
}

type Rewordings = Record<string, Rewording>;
const NONE: Rewordings = {};

/** By the key of the item's row. */
export const useRewordings = () => useDraft<Rewordings>("rewordings")[0] ?? NONE;

export function keepRewording(key: string, rewording: Rewording | undefined) {
  const { [key]: _replaced, ...others } = readDraft<Rewordings>("rewordings") ?? NONE;
  const all = rewording ? { ...others, [key]: rewording } : others;
  writeDraft("rewordings", Object.keys(all).length ? all : undefined);
}

/** The key of the row whose editor is open. */
export const useOpenEditor = () => useTabState<string>("item-editor");

export function startRewording(tentacleId: string, item: Item) {
  const key = itemKey(tentacleId, item.id);
  writeTabState("item-editor", key);
  focusRow(key);
}
