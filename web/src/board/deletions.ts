// Deleting items, and undoing that, also after a reload.
import { api, dataOf, Failure, withId } from "../api/client";
import type { Item, Tentacle } from "../api/types";
import { plural, titleOf } from "../model/format";
import { readTabState, writeTabState } from "../state/kept";
import { caughtUp } from "../state/live";
import { dismissToast, showToast, type Toast, useToasts } from "../state/toasts";
import { areKeysTaken } from "../state/useShortcuts";
import { expand } from "./Card";
import { focusRow, useCursor } from "./cursor";
import { countSubItems } from "./outline";
import { itemKey } from "./rows";

const TODO = "/api/deck/tentacles/{id}/todo";
/** As many as the daemon keeps of one list. */
const MAX_KEPT = 100;

interface Deletion {
  tentacleId: string;
  undoId: string;
  item: Pick<Item, "id" | "text" | "notes">;
  subItems: number;
}

const kept = () => readTabState<Deletion[]>("deletions") ?? [];
const keep = (deletions: Deletion[]) => writeTabState("deletions", deletions.slice(-MAX_KEPT));

/** The deletes that the toast names, and its action, by which it is found among the toasts. */
let announced: { deletions: Deletion[]; action?: Toast["action"] } = { deletions: [] };
const shownToast = () => useToasts.getState().find(({ action }) => action && action === announced.action);

function announce(deletions: Deletion[]) {
  const old = shownToast();
  if (old) dismissToast(old.id);
  const last = deletions.at(-1);
  if (!last) return;
  const subItems = last.subItems ? ` with its ${plural(last.subItems, "sub-item")}` : "";
  const earlier = deletions.slice(0, -1).reduce((count, { subItems }) => count + 1 + subItems, 0);
  const action = {
    label: earlier ? "Undo all" : "Undo",
    async run() {
      for (const deletion of deletions.toReversed()) await restore(deletion);
    },
  };
  announced = { deletions, action };
  const others = earlier ? `, and ${plural(earlier, "item")} before it` : "";
  showToast({ text: `Deleted “${titleOf(last.item.text)}”${subItems}${others}`, action });
}

export async function deleteItem({ tentacleId, todoItems }: Tentacle, item: Item) {
  const { id, text, notes } = item;
  const { undoId } = await dataOf(
    api.POST(`${TODO}/delete`, { ...withId(tentacleId), body: { itemId: id } }),
  );
  if (!undoId) return;
  const deletion = {
    tentacleId,
    undoId,
    item: { id, text, notes },
    subItems: countSubItems(todoItems, item),
  };
  keep([...kept(), deletion]);
  const earlier = shownToast() ? announced.deletions : [];
  announce([...earlier.filter((other) => other.tentacleId === tentacleId), deletion]);
}

async function restore(deletion: Deletion) {
  const { tentacleId, undoId, item } = deletion;
  const isOther = (other: Deletion) => other.undoId !== undoId;
  if (kept().every(isOther)) return;
  // It leaves the stack at once, so that a quick second undo means the next one.
  keep(kept().filter(isOther));
  if (shownToast()) announce(announced.deletions.filter(isOther));
  try {
    await api.POST(`${TODO}/restore`, { ...withId(tentacleId), body: { undoId } });
  } catch (thrown) {
    const { message, status } = Failure.from(thrown);
    // Unless the daemon has forgotten it, it can be tried again after the others.
    if (status !== 404) keep([deletion, ...kept()]);
    throw new Failure(message, `The item was: ${[item.text, item.notes].join("\n").trim()}`, status);
  }
}

/** Undoes the latest delete in one of these tentacles, and shows the item. */
export async function undoDelete(tentacles: Tentacle[]) {
  const deletion = kept().findLast(({ tentacleId }) =>
    tentacles.some((one) => one.tentacleId === tentacleId),
  );
  if (!deletion) return;
  const { tentacleId, item } = deletion;
  const { key } = useCursor.getState();
  await restore(deletion);
  await caughtUp(
    (world) => world.tentacles.get(tentacleId)?.todoItems.some(({ id }) => id === item.id) ?? true,
  );
  if (useCursor.getState().key !== key || areKeysTaken()) return;
  expand(tentacleId);
  focusRow(itemKey(tentacleId, item.id));
}
