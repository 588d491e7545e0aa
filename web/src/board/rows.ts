import type { Heading, Item, Job, StrayLine, Tentacle } from "../api/types";
import { matcher } from "../model/format";
import { runOfItem, type Stage, stageOf } from "../model/status";
import type { World } from "../model/world";
import { type Entry, outlineOf, wordsAround } from "./outline";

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
  | { kind: "section"; title: string; depth: number }
  | { kind: "stray"; stray: StrayLine; line: number; message: string; depth: number }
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
  /** The keys of item rows that no search or filter hides. */
  pinned: ReadonlySet<string>;
  /** The keys of item rows with unsaved text. */
  reworded: readonly string[];
}

export const rowKey = (tentacleId: string, part: string) => `${tentacleId}/${part}`;
export const itemKey = (tentacleId: string, itemId: string) => rowKey(tentacleId, `item/${itemId}`);

/** The entries that match, with those that they are nested under. */
function shownEntries(tentacle: Tentacle, runs: World["runs"], view: BoardView): Entry[] {
  const outline = outlineOf(tentacle);
  if (!view.query && !view.filter) return outline;
  const matches = matcher(view.query);
  const stages: Stage[] = FILTERS[view.filter].stages;
  const shown = new Set<Entry>();
  for (const entry of outline) {
    const { item } = entry;
    const isInStage = item ? stages.includes(stageOf(item, runOfItem(runs, item))) : !view.filter;
    const isPinned = item && view.pinned.has(itemKey(tentacle.tentacleId, item.id));
    if (!isPinned && !(isInStage && matches(`${wordsAround(entry)} ${tentacle.displayName}`))) continue;
    for (let one: Entry | undefined = entry; one && !shown.has(one); one = one.outer) shown.add(one);
  }
  return outline.filter((entry) => shown.has(entry));
}

/** One heading over everything is the file's title, and says nothing about the items. */
function titleIn(outline: Entry[]): Heading | undefined {
  const first = outline[0]?.headings[0];
  return first === outline.at(-1)?.headings[0] ? first : undefined;
}

function orphanKeys({ tentacleId, todoItems }: Tentacle, view: BoardView): string[] {
  const own = view.reworded.filter((key) => key.startsWith(itemKey(tentacleId, "")));
  return own.filter((key) => !todoItems.some((item) => itemKey(tentacleId, item.id) === key));
}

/** The entries with their headings, each row with its key. */
function* listRows(tentacle: Tentacle, entries: Entry[]): Generator<[string, RowContent]> {
  const { tentacleId } = tentacle;
  const title = titleIn(outlineOf(tentacle));
  let above: Heading[] = [];
  for (const entry of entries) {
    const headings = entry.headings.filter((heading) => heading !== title && heading.text);
    for (const [depth, heading] of headings.entries()) {
      const key = rowKey(tentacleId, `section/${heading.line}`);
      if (heading !== above[depth]) yield [key, { kind: "section", title: heading.text, depth }];
    }
    above = headings;
    const { line, depth } = entry;
    yield entry.item
      ? [itemKey(tentacleId, entry.item.id), { kind: "item", item: entry.item, depth }]
      : [
          rowKey(tentacleId, `stray/${line}`),
          { kind: "stray", stray: entry.stray, line, message: entry.message, depth },
        ];
  }
}

function cardRows(tentacle: Tentacle, { runs, jobs }: Pick<World, "runs" | "jobs">, view: BoardView): Row[] {
  const { tentacleId } = tentacle;
  const [entries, orphans] = [shownEntries(tentacle, runs, view), orphanKeys(tentacle, view)];
  const isNarrowed = Boolean(view.query || view.filter);
  if (isNarrowed && !entries.length && !orphans.length) return [];

  const rows: Row[] = [];
  const add = (key: string, content: RowContent) => rows.push({ ...content, key, tentacle, isLast: false });
  const isCollapsed = !isNarrowed && view.collapsed.includes(tentacleId);
  add(rowKey(tentacleId, "header"), { kind: "header", isCollapsed });
  if (!isCollapsed) {
    const job = jobs.get(tentacleId);
    if (
      tentacle.error ||
      tentacle.contextError ||
      tentacle.owedTicks ||
      tentacle.warnings?.some(({ stray }) => !stray)
    )
      add(rowKey(tentacleId, "problems"), { kind: "problems" });
    if (job) add(rowKey(tentacleId, "job"), { kind: "job", job });
    for (const key of orphans) add(key, { kind: "orphan" });
    for (const [key, content] of listRows(tentacle, entries)) add(key, content);
    if (!tentacle.error && !isNarrowed) {
      // The box is where a new item goes: above closing sections, which have only stray lines.
      const lastItem = rows.findLastIndex((row) => row.kind === "item");
      const closing = rows.findIndex((row, index) => row.kind === "section" && index > lastItem);
      const below = lastItem >= 0 && closing >= 0 ? rows.splice(closing) : [];
      add(rowKey(tentacleId, "add"), { kind: "add" });
      rows.push(...below);
    }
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
