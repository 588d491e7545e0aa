// Every edit names its item by id, so a line added by hand meanwhile cannot make it hit another.
import { api, dataOf, withId } from "../api/client";
import type { Item } from "../api/types";
import { titleOf } from "../model/format";
import { showToast } from "../state/toasts";
import type { Move } from "./moves";

const TODO = "/api/deck/tentacles/{id}/todo";

export const addItem = (tentacleId: string, text: string) =>
  api.POST(TODO, { ...withId(tentacleId), body: { text } });

export const toggleItem = (tentacleId: string, item: Item) =>
  api.PATCH(`${TODO}/toggle`, { ...withId(tentacleId), body: { itemId: item.id, done: !item.done } });

export const rewordItem = (tentacleId: string, itemId: string, text: string) =>
  api.PATCH(`${TODO}/edit`, { ...withId(tentacleId), body: { itemId, text } });

export async function moveItems(tentacleId: string, moves: Move[]) {
  for (const body of moves) await api.POST(`${TODO}/move`, { ...withId(tentacleId), body });
}

const deletions: { tentacleId: string; undoId: string }[] = [];

export async function undoDelete(deletion = deletions.at(-1)) {
  if (!deletion || !deletions.includes(deletion)) return;
  await api.POST(`${TODO}/restore`, { ...withId(deletion.tentacleId), body: { undoId: deletion.undoId } });
  deletions.splice(deletions.indexOf(deletion), 1);
}

export async function deleteItem(tentacleId: string, item: Item) {
  const { undoId } = await dataOf(
    api.POST(`${TODO}/delete`, { ...withId(tentacleId), body: { itemId: item.id } }),
  );
  if (!undoId) return;
  const deletion = { tentacleId, undoId };
  deletions.push(deletion);
  showToast({
    text: `Deleted “${titleOf(item.text)}”`,
    action: { label: "Undo", run: () => undoDelete(deletion) },
  });
}
