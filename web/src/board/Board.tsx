import { defaultRangeExtractor, type Range, useVirtualizer, type VirtualItem } from "@tanstack/react-virtual";
import { SearchX } from "lucide-react";
import { useCallback, useDeferredValue, useEffect, useMemo, useRef, useState } from "react";
import type { Tentacle } from "../api/types";
import { JobStatus, useShownJobs } from "../launch/JobStatus";
import { useDialog } from "../state/dialog";
import { usePreference } from "../state/kept";
import { useLive } from "../state/live";
import { Empty } from "../ui/Notice";
import { CardHeader, Problems, SectionHeading, Stray } from "./Card";
import { focusRow, useCursor, useFocusTracking } from "./cursor";
import { AddRow, ItemEditor } from "./ItemEditor";
import { ItemRow } from "./ItemRow";
import { useOpenEditor, useRewordings } from "./rewording";
import { boardRows, itemKey, type Row, rowKey } from "./rows";
import { useNarrowing } from "./Search";
import { useBoardKeys } from "./useBoardKeys";

const ESTIMATED_HEIGHTS = {
  header: 74,
  problems: 48,
  job: 52,
  section: 34,
  item: 36,
  stray: 54,
  orphan: 130,
  add: 42,
};
const NONE: string[] = [];

function RowContent({ row, isCurrent, isAlone }: { row: Row; isCurrent: boolean; isAlone: boolean }) {
  switch (row.kind) {
    case "header":
      return <CardHeader tentacle={row.tentacle} isCollapsed={isAlone ? undefined : row.isCollapsed} />;
    case "problems":
      return <Problems tentacle={row.tentacle} />;
    case "job":
      return <JobStatus job={row.job} />;
    case "section":
      return <SectionHeading row={row} />;
    case "stray":
      return <Stray row={row} />;
    case "item":
      return <ItemRow tentacle={row.tentacle} item={row.item} depth={row.depth} isCurrent={isCurrent} />;
    case "orphan":
      return <ItemEditor rowKey={row.key} tentacleId={row.tentacle.tentacleId} />;
    case "add":
      return <AddRow tentacle={row.tentacle} />;
  }
}

/** An item that the cursor was on stays until the search or filter changes, so that a tick moves nothing. */
function usePinned(narrowing: string): ReadonlySet<string> {
  const [openKey] = useOpenEditor();
  const inUse = useCursor(({ key, hasFocus, wantsFocus }) => (hasFocus || wantsFocus ? key : undefined));
  const [visited, setVisited] = useState({ narrowing, keys: NONE });
  if (visited.narrowing !== narrowing) setVisited({ narrowing, keys: NONE });
  else if (narrowing && inUse && !visited.keys.includes(inUse))
    setVisited({ narrowing, keys: [...visited.keys, inUse] });
  return useMemo(() => new Set(openKey ? [...visited.keys, openKey] : visited.keys), [visited, openKey]);
}

function useRows(tentacles: Tentacle[], isAlone: boolean) {
  const narrowing = useNarrowing();
  const query = useDeferredValue(narrowing.query);
  const { filter } = narrowing;
  const runs = useLive((live) => live.runs);
  const jobs = useShownJobs();
  const [stored = NONE] = usePreference<string[]>("collapsed");
  const collapsed = isAlone ? NONE : stored;
  const pinned = usePinned(query + filter);
  // As one string, the keys stay the same while text is typed.
  const reworded = Object.keys(useRewordings()).join("\0");
  const rows = useMemo(
    () =>
      boardRows(
        tentacles,
        { runs, jobs },
        { query, filter, collapsed, pinned, reworded: reworded.split("\0") },
      ),
    [tentacles, runs, jobs, query, filter, collapsed, pinned, reworded],
  );
  return { rows, isBehind: query !== narrowing.query };
}

/** The cards of these tentacles. `isAlone` is for the one card on a tentacle's own page. */
export function Board({ tentacles, isAlone = false }: { tentacles: Tentacle[]; isAlone?: boolean }) {
  const { rows, isBehind } = useRows(tentacles, isAlone);
  const hasDialog = useDialog(({ dialog }) => dialog !== undefined);
  const { key: currentKey, wantsFocus, dragged } = useCursor();
  const scroller = useRef<HTMLDivElement>(null);
  const indexOf = useMemo(() => new Map(rows.map((row, index) => [row.key, index])), [rows]);
  const currentIndex = indexOf.get(currentKey ?? "") ?? -1;
  const draggedIndex = (dragged && indexOf.get(itemKey(dragged.tentacleId, dragged.itemId))) ?? -1;
  useBoardKeys(tentacles, rows, currentIndex);
  useFocusTracking(scroller);

  const virtualizer = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    estimateSize: (index) => ESTIMATED_HEIGHTS[rows[index]?.kind ?? "item"],
    // Out of view or not, the current row, the dragged one and the headers of their cards must exist.
    rangeExtractor: useCallback(
      (range: Range) => {
        const wanted = [...defaultRangeExtractor(range), currentIndex, draggedIndex].filter(
          (index) => rows[index],
        );
        const headers = wanted.map(
          (index) => indexOf.get(rowKey(rows[index]?.tentacle.tentacleId ?? "", "header")) ?? index,
        );
        return [...new Set([...wanted, ...headers])].sort((a, b) => a - b);
      },
      [rows, indexOf, currentIndex, draggedIndex],
    ),
    overscan: 10,
    paddingEnd: 64,
    useFlushSync: false,
  });

  useEffect(() => {
    if (!wantsFocus || hasDialog || isBehind) return;
    const firstItem = currentKey === undefined && rows.find((row) => row.kind === "item");
    if (firstItem) return focusRow(firstItem.key);
    const row = scroller.current?.querySelector<HTMLElement>(".row.current");
    // On the first render the list has no size yet, and so no rows.
    if (!row && currentIndex >= 0) return;
    (row?.querySelector("textarea") ?? row)?.focus({ preventScroll: true });
    row?.scrollIntoView({ block: "nearest" });
    useCursor.setState({ wantsFocus: false });
  });

  // New items push the box down that they are typed in.
  const addBoxIndex = rows[currentIndex]?.kind === "add" ? currentIndex : undefined;
  useEffect(() => {
    if (addBoxIndex !== undefined && useCursor.getState().hasFocus)
      scroller.current?.querySelector(".row.current")?.scrollIntoView({ block: "nearest" });
  }, [addBoxIndex]);

  const cards = new Map<Tentacle, { top: number; bottom: number; places: [VirtualItem, Row][] }>();
  for (const place of virtualizer.getVirtualItems()) {
    const row = rows[place.index];
    if (!row) continue;
    const { top = place.start, places = [] } = cards.get(row.tentacle) ?? {};
    cards.set(row.tentacle, { top, bottom: place.end, places: [...places, [place, row]] });
  }

  return (
    <div ref={scroller} className="scroller">
      {rows.length === 0 && (
        <Empty icon={SearchX} title="No item matches">
          Try other words, or the All filter.
        </Empty>
      )}
      <div className="board" style={{ height: rows.length && virtualizer.getTotalSize() }}>
        {[...cards].map(([tentacle, { top, bottom, places }]) => (
          <section
            key={tentacle.tentacleId}
            aria-label={tentacle.displayName}
            style={{ top, height: bottom - top }}
          >
            {places.map(([{ index, start }, row]) => (
              <div
                key={row.key}
                ref={virtualizer.measureElement}
                data-index={index}
                style={row.kind === "header" ? undefined : { top: start - top }}
              >
                <div
                  className={`row row-${row.kind} ${row.isLast ? "last" : ""} ${index === currentIndex ? "current" : ""}`}
                  tabIndex={-1}
                  data-key={row.key}
                >
                  <RowContent row={row} isCurrent={index === currentIndex} isAlone={isAlone} />
                </div>
              </div>
            ))}
          </section>
        ))}
      </div>
    </div>
  );
}
