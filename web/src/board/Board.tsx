import { defaultRangeExtractor, type Range, useVirtualizer, type VirtualItem } from "@tanstack/react-virtual";
import { SearchX } from "lucide-react";
import { useCallback, useDeferredValue, useEffect, useMemo, useRef } from "react";
import type { Tentacle } from "../api/types";
import { usePreference } from "../state/kept";
import { useLive } from "../state/live";
import { InlineMarkdown } from "../ui/Markdown";
import { Empty } from "../ui/Notice";
import { CardHeader, JobNotice, Problems } from "./Card";
import { useCursor, useRewording } from "./cursor";
import { AddRow, ItemEditor } from "./ItemEditor";
import { ItemRow } from "./ItemRow";
import { boardRows, itemKey, type Row, rowKey } from "./rows";
import { useNarrowing } from "./Search";
import { useBoardKeys } from "./useBoardKeys";

const ESTIMATED_HEIGHTS = { header: 74, problems: 48, job: 52, section: 34, item: 36, orphan: 130, add: 42 };
const NONE: string[] = [];

function Orphan() {
  const [rewording] = useRewording();
  return rewording && <ItemEditor rewording={rewording} />;
}

function RowContent({ row, isCurrent, isAlone }: { row: Row; isCurrent: boolean; isAlone: boolean }) {
  switch (row.kind) {
    case "header":
      return <CardHeader tentacle={row.tentacle} isCollapsed={isAlone ? undefined : row.isCollapsed} />;
    case "problems":
      return <Problems tentacle={row.tentacle} />;
    case "job":
      return <JobNotice job={row.job} />;
    case "section":
      return (
        <h3>
          <InlineMarkdown text={row.title} />
        </h3>
      );
    case "item":
      return <ItemRow tentacle={row.tentacle} item={row.item} depth={row.depth} isCurrent={isCurrent} />;
    case "orphan":
      return <Orphan />;
    case "add":
      return <AddRow tentacle={row.tentacle} />;
  }
}

function useRows(tentacles: Tentacle[], isAlone: boolean) {
  const narrowing = useNarrowing();
  const query = useDeferredValue(narrowing.query);
  const { filter } = narrowing;
  const runs = useLive((live) => live.runs);
  const jobs = useLive((live) => live.jobs);
  const [stored = NONE] = usePreference<string[]>("collapsed");
  const collapsed = isAlone ? NONE : stored;
  const [rewording] = useRewording();
  return useMemo(
    () => boardRows(tentacles, { runs, jobs }, { query, filter, collapsed, rewording }),
    [tentacles, runs, jobs, query, filter, collapsed, rewording],
  );
}

/** The cards of these tentacles. `isAlone` is for the one card on a tentacle's own page. */
export function Board({ tentacles, isAlone = false }: { tentacles: Tentacle[]; isAlone?: boolean }) {
  const rows = useRows(tentacles, isAlone);
  const { key: currentKey, wantsFocus, dragged } = useCursor();
  const scroller = useRef<HTMLDivElement>(null);
  const indexOf = useMemo(() => new Map(rows.map((row, index) => [row.key, index])), [rows]);
  const currentIndex = indexOf.get(currentKey ?? "") ?? -1;
  const draggedIndex = (dragged && indexOf.get(itemKey(dragged.tentacleId, dragged.itemId))) ?? -1;
  useBoardKeys(rows, currentIndex);
  // A row that is removed with the page reports no blur.
  useEffect(() => () => useCursor.setState({ hasFocus: false }), []);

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
    if (!wantsFocus) return;
    const row = scroller.current?.querySelector<HTMLElement>(".row.current");
    // On the first render the list has no size yet, and so no rows.
    if (!row && currentIndex >= 0) return;
    (row?.querySelector("textarea") ?? row)?.focus({ preventScroll: true });
    row?.scrollIntoView({ block: "nearest" });
    useCursor.setState({ wantsFocus: false });
  });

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
                {/* biome-ignore lint/a11y/noStaticElementInteractions: it only notes where the focus is. */}
                <div
                  className={`row row-${row.kind} ${row.isLast ? "last" : ""} ${index === currentIndex ? "current" : ""}`}
                  tabIndex={-1}
                  onFocus={() => useCursor.setState({ key: row.key, hasFocus: true })}
                  onBlur={() => useCursor.setState({ hasFocus: false })}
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
