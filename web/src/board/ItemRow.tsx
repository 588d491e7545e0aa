import { ArrowDown, ArrowUp, CornerDownRight, GripVertical, Pencil, Play, Split, Trash2 } from "lucide-react";
import { type DragEvent, memo, useState } from "react";
import type { Item, Run, Tentacle } from "../api/types";
import { openSolve } from "../launch/SolveDialog";
import { splitMarkers, titleOf } from "../model/format";
import { isUnfinished, runOfItem, runStatus, terminalOf } from "../model/status";
import { openGoal } from "../plan/dialogs";
import { runLink } from "../review/runActions";
import { useLive } from "../state/live";
import { attempt } from "../state/toasts";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { InlineMarkdown } from "../ui/Markdown";
import { Menu } from "../ui/Menu";
import { Badge, Elapsed } from "../ui/Status";
import { useCursor } from "./cursor";
import { deleteItem } from "./deletions";
import { moveItems, toggleItem } from "./edits";
import { ItemEditor } from "./ItemEditor";
import { indentOf } from "./indent";
import { isWithin, movesBeside, movesByStep, type Side } from "./moves";
import { startRewording, useOpenEditor, useRewordings } from "./rewording";
import { itemKey } from "./rows";

/** Longer notes are folded, so that a list can still be read at a glance. */
const NOTE_LINES = 2;

export const stepItem = ({ tentacleId, todoItems }: Tentacle, item: Item, by: 1 | -1) =>
  moveItems(tentacleId, movesByStep(todoItems, item, by));

function useDropTarget({ tentacleId, todoItems }: Tentacle, item: Item) {
  const [side, setSide] = useState<Side>();

  function dropAt(event: DragEvent) {
    const { dragged } = useCursor.getState();
    if (dragged?.tentacleId !== tentacleId || isWithin(todoItems, item, dragged.itemId)) return undefined;
    event.preventDefault();
    const { top, height } = event.currentTarget.getBoundingClientRect();
    return { itemId: dragged.itemId, side: event.clientY < top + height / 2 ? "before" : "after" } as const;
  }

  return {
    "data-drop": side,
    onDragOver: (event: DragEvent) => setSide(dropAt(event)?.side),
    onDragLeave: () => setSide(undefined),
    onDrop: (event: DragEvent) => {
      const drop = dropAt(event);
      setSide(undefined);
      if (drop) attempt(() => moveItems(tentacleId, movesBeside(todoItems, drop.itemId, drop.side, item)));
    },
  };
}

function Grip({ tentacleId, itemId }: { tentacleId: string; itemId: string }) {
  function start(event: DragEvent) {
    const row = event.currentTarget.parentElement;
    if (row) event.dataTransfer.setDragImage(row, 12, 16);
    event.dataTransfer.effectAllowed = "move";
    event.dataTransfer.setData("application/x-octodeck-item", itemId);
    useCursor.setState({ dragged: { tentacleId, itemId } });
  }
  const end = () => useCursor.setState({ dragged: undefined });
  return (
    <span className="grip" title="Drag to reorder" aria-hidden draggable onDragStart={start} onDragEnd={end}>
      <GripVertical />
    </span>
  );
}

function RunChip({ run, tabIndex }: { run: Run; tabIndex: number }) {
  const terminal = useLive((live) => terminalOf(live, run));
  const isAtWork = run.state === "working" || run.state === "checking";
  const endedAt = isAtWork ? undefined : run.timeline.at(-1)?.at;
  return (
    <Link className="run-chip" href={runLink(run, terminal)} tabIndex={tabIndex}>
      <span className="meta">
        <span>{run.agent}</span>
        {run.attempt > 1 && <span>try {run.attempt}</span>}
        {run.startedAt && <Elapsed from={run.startedAt} to={endedAt} />}
      </span>
      <Badge status={runStatus(run, terminal)} />
    </Link>
  );
}

/** What the worker is on right now, or why it is not getting on. */
function RunStep({ run }: { run: Run }) {
  const terminal = useLive((live) => terminalOf(live, run));
  const step = run.state === "working" && (terminal?.waitingOn ?? terminal?.planStep);
  const text = step || run.reason;
  if (!text) return null;
  return (
    <p className="item-step">
      <CornerDownRight />
      <span className="clip">{text}</span>
    </p>
  );
}

/** A stray line under an item is among its notes, but has a row of its own. */
function notesOf({ warnings = [] }: Tentacle, { index, notes = "" }: Item) {
  const strays = warnings.flatMap(({ stray }) => (stray?.parent === index ? stray.text : []));
  return notes
    .split("\n")
    .filter((line) => !strays.includes(line.trim()))
    .join("\n");
}

function Notes({ text, tabIndex }: { text: string; tabIndex: number }) {
  const [showsAll, setShowsAll] = useState(false);
  const lines = text.split("\n");
  const hidden = lines.length - NOTE_LINES;
  return (
    <p className="item-notes">
      <InlineMarkdown text={hidden < 2 || showsAll ? text : lines.slice(0, NOTE_LINES).join("\n")} />
      {hidden >= 2 && (
        <button
          type="button"
          className="more-notes"
          tabIndex={tabIndex}
          aria-expanded={showsAll}
          onClick={() => setShowsAll(!showsAll)}
        >
          {showsAll ? "Show less" : `${hidden} more lines`}
        </button>
      )}
    </p>
  );
}

interface Props {
  tentacle: Tentacle;
  item: Item;
  depth: number;
  isCurrent: boolean;
}

export const ItemRow = memo(({ tentacle, item, depth, isCurrent }: Props) => {
  const { tentacleId } = tentacle;
  const run = useLive((live) => runOfItem(live.runs, item));
  const rowKey = itemKey(tentacleId, item.id);
  const [openKey] = useOpenEditor();
  const hasDraft = rowKey in useRewordings();
  const notes = notesOf(tentacle, item);
  const dropTarget = useDropTarget(tentacle, item);
  const canSolve = !item.done && !item.forPerson && !(run && isUnfinished(run));
  const { body, markers } = splitMarkers(item.text);
  const solve = () => openSolve(tentacleId, item);
  const reword = () => startRewording(tentacleId, item);
  // Tab stops at every box, and at the other controls of the row that it is in.
  const tabIndex = isCurrent ? 0 : -1;

  return (
    <div className={`item ${item.done ? "done" : ""}`} style={indentOf(depth)} {...dropTarget}>
      <Grip tentacleId={tentacleId} itemId={item.id} />
      <input
        type="checkbox"
        className={item.inProgress ? "tick started" : "tick"}
        aria-label={titleOf(item.text)}
        checked={item.done}
        onChange={() => attempt(() => toggleItem(tentacleId, item))}
      />
      {openKey === rowKey ? (
        <ItemEditor rowKey={rowKey} tentacleId={tentacleId} item={item} />
      ) : (
        <>
          {/* biome-ignore lint/a11y/noStaticElementInteractions: the menu and the e key do the same. */}
          <div className="item-text" onDoubleClick={reword}>
            <InlineMarkdown text={body} />
            {[...new Set(markers)].map((marker) => (
              <span key={marker} className="tag">
                {marker}
              </span>
            ))}
            {item.optional && <span className="tag">optional</span>}
            {item.inProgress && !run && <span className="tag">in progress</span>}
            {item.mergedOn && !item.done && <span className="tag">merged on {item.mergedOn}</span>}
            {hasDraft && (
              <button type="button" className="tag unsaved" tabIndex={tabIndex} onClick={reword}>
                unsaved edit
              </button>
            )}
            {notes && <Notes text={notes} tabIndex={tabIndex} />}
            {run && <RunStep run={run} />}
          </div>
          {run && <RunChip run={run} tabIndex={tabIndex} />}
          <div className="item-actions">
            {canSolve && !run && (
              <Button className="solve" kind="quiet" icon={Play} tabIndex={tabIndex} action={solve}>
                Solve
              </Button>
            )}
            <Menu
              label="Item actions"
              tabIndex={tabIndex}
              entries={[
                canSolve && { label: "Solve", icon: Play, shortcut: "s", action: solve },
                canSolve &&
                  !run && {
                    label: "Split with an agent",
                    icon: Split,
                    action: () => openGoal(tentacle.tentacleId, item),
                  },
                { label: "Edit", icon: Pencil, shortcut: "e", action: reword },
                {
                  label: "Move up",
                  icon: ArrowUp,
                  shortcut: "Alt ↑",
                  action: () => stepItem(tentacle, item, -1),
                },
                {
                  label: "Move down",
                  icon: ArrowDown,
                  shortcut: "Alt ↓",
                  action: () => stepItem(tentacle, item, 1),
                },
                {
                  label: "Delete",
                  icon: Trash2,
                  shortcut: "Del",
                  isDestructive: true,
                  action: () => deleteItem(tentacle, item),
                },
              ]}
            />
          </div>
        </>
      )}
    </div>
  );
});
