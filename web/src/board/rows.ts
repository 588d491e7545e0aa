import type { Item, Job, Tentacle } from "../api/types";
import { matcher } from "../model/format";
import { runsByItem, type Stage, stageOf } from "../model/status";
import type { World } from "../model/world";

export const FILTERS = {
  "": { label: "All", stages: ["done", "review", "working", "stuck", "open"] },
  open: { label: "Open", stages: ["open"] },
  active: { label: "Active", stages: ["review", "working", "stuck"] },
  done: { label: "Done", stages: ["done"] },
} satisfies Record<string, { label: string; stages: Stage[] }>;

export type Filter = keyof typeof FILTERS;

type RowContent =
  | { kind: "header"; isCollapsed: boolean }
  | { kind: "problems" }
  | { kind: "job"; job: Job }
  | { kind: "section"; title: string }
  | { kind: "item"; item: Item; depth: number }
  /** Holds what was typed for an item that has left the file meanwhile. */
  | { kind: "orphan" }
  | { kind: "add" };

/** The board is one flat list, so that only the rows in view need to exist. */
export type Row = RowContent & { key: string; tentacle: Tentacle; isLast: boolean };

export interface BoardView {
  query: string;
  filter: Filter;
  collapsed: readonly string[];
  rewording?: { tentacleId: string; itemId: string };
}

export const rowKey = (tentacleId: string, part: string) => `${tentacleId}/${part}`;
export const itemKey = (tentacleId: string, itemId: string) => rowKey(tentacleId, `item/${itemId}`);

function ancestorsOf(items: Item[], item: Item): Item[] {
  const parent = item.parent === undefined ? undefined : items[item.parent];
  return parent ? [...ancestorsOf(items, parent), parent] : [];
}

/** The items that match, with those that they are nested under. */
function shownItems(tentacle: Tentacle, runs: World["runs"], view: BoardView): Item[] {
  const { tentacleId, displayName, todoItems } = tentacle;
  if (!view.query && !view.filter) return todoItems;
  const [matches, byItem] = [matcher(view.query), runsByItem(runs, tentacleId)];
  const stages: Stage[] = FILTERS[view.filter].stages;
  const shown = new Set<Item>();
  for (const item of todoItems) {
    const isReworded = view.rewording?.tentacleId === tentacleId && view.rewording.itemId === item.id;
    const isMatch =
      stages.includes(stageOf(item, byItem.get(item.id))) &&
      matches(`${item.text} ${item.notes ?? ""} ${item.section ?? ""} ${displayName}`);
    if (isMatch || isReworded) for (const one of [...ancestorsOf(todoItems, item), item]) shown.add(one);
  }
  return todoItems.filter((item) => shown.has(item));
}

function cardRows(tentacle: Tentacle, { runs, jobs }: Pick<World, "runs" | "jobs">, view: BoardView): Row[] {
  const { tentacleId, todoItems } = tentacle;
  const items = shownItems(tentacle, runs, view);
  const isNarrowed = Boolean(view.query || view.filter);
  const rewordedId = view.rewording?.tentacleId === tentacleId ? view.rewording.itemId : undefined;
  const hasOrphan = rewordedId !== undefined && !todoItems.some((item) => item.id === rewordedId);
  if (isNarrowed && !items.length && !hasOrphan) return [];

  const rows: Row[] = [];
  const add = (key: string, content: RowContent) => rows.push({ ...content, key, tentacle, isLast: false });
  const isCollapsed = !isNarrowed && view.collapsed.includes(tentacleId);
  add(rowKey(tentacleId, "header"), { kind: "header", isCollapsed });
  if (!isCollapsed) {
    const job = jobs.get(tentacleId);
    if (tentacle.error || tentacle.warnings?.length)
      add(rowKey(tentacleId, "problems"), { kind: "problems" });
    if (job?.state === "running") add(rowKey(tentacleId, "job"), { kind: "job", job });
    if (hasOrphan) add(rowKey(tentacleId, "orphan"), { kind: "orphan" });

    // One heading over everything is the file's title, and says nothing about the items.
    const hasSections = todoItems.some((item) => item.section !== todoItems[0]?.section);
    let section: string | undefined;
    for (const item of items) {
      if (hasSections && item.section && item.section !== section) {
        add(rowKey(tentacleId, `section/${item.id}`), { kind: "section", title: item.section });
      }
      section = item.section;
      add(itemKey(tentacleId, item.id), { kind: "item", item, depth: ancestorsOf(todoItems, item).length });
    }
    if (!tentacle.error && !isNarrowed) add(rowKey(tentacleId, "add"), { kind: "add" });
  }
  const last = rows.at(-1);
  if (last) last.isLast = true;
  return rows;
}

export const boardRows = (
  tentacles: Tentacle[],
  world: Pick<World, "runs" | "jobs">,
  view: BoardView,
): Row[] => tentacles.flatMap((tentacle) => cardRows(tentacle, world, view));
