import { useRef } from "react";
import type { Item, Tentacle } from "../api/types";
import { openRunList } from "../launch/RunListDialog";
import { openSolve } from "../launch/SolveDialog";
import { openSwarm } from "../launch/SwarmDialog";
import { runOfItem, terminalOf } from "../model/status";
import { runLink } from "../review/runActions";
import { navigate } from "../state/address";
import { useLive } from "../state/live";
import { attempt } from "../state/toasts";
import { type Shortcuts, stepKeys, useShortcuts } from "../state/useShortcuts";
import { expand, toggleCollapsed } from "./Card";
import { focusAddBox, focusRow, useCursor } from "./cursor";
import { deleteItem, undoDelete } from "./deletions";
import { toggleItem } from "./edits";
import { stepItem } from "./ItemRow";
import { startRewording } from "./rewording";
import type { Row } from "./rows";
import { useNarrowing } from "./Search";

function itemKeys(tentacle: Tentacle, item: Item, leave: () => void): Shortcuts {
  const { tentacleId } = tentacle;
  const solve = () => item.done || item.forPerson || openSolve(tentacleId, item);
  const remove = () => attempt(() => deleteItem(tentacle, item).then(leave));
  const toggle = () => attempt(() => toggleItem(tentacleId, item));
  return {
    x: toggle,
    " ": toggle,
    e: () => startRewording(tentacleId, item),
    s: solve,
    Delete: remove,
    // Backspace alone is too often meant for an editor that has just closed.
    "Mod+Backspace": remove,
    "Alt+ArrowUp": () => attempt(() => stepItem(tentacle, item, -1)),
    "Alt+ArrowDown": () => attempt(() => stepItem(tentacle, item, 1)),
    Enter: () => {
      const live = useLive.getState();
      const run = runOfItem(live.runs, item);
      return run ? navigate(runLink(run, terminalOf(live, run))) : solve();
    },
  };
}

export function useBoardKeys(tentacles: Tentacle[], rows: Row[], currentIndex: number) {
  const { setQuery, setFilter } = useNarrowing();
  const tentacleId = (rows[currentIndex] ?? rows[0])?.tentacle.tentacleId;
  // A row shows as current only while it has the focus, and no key may act on a row unseen.
  const current = useCursor((cursor) => cursor.hasFocus) ? rows[currentIndex] : undefined;

  /** Where the current row was, for when it has left the list. */
  const lastIndex = useRef(0);
  if (currentIndex >= 0) lastIndex.current = currentIndex;

  const isStop = (row: Row) => row.kind === "item" || row.kind === "header";
  const above = rows.findLast((row, index) => index < lastIndex.current && isStop(row));

  function step(by: 1 | -1) {
    const below = rows.slice(currentIndex >= 0 ? currentIndex + 1 : lastIndex.current);
    const next = by === 1 ? below.find(isStop) : above;
    if (next) focusRow(next.key);
  }

  const undo = () => attempt(() => undoDelete(tentacles));
  useShortcuts({
    ...stepKeys(step),
    u: undo,
    "Mod+z": undo,
    ...(current && { ArrowDown: () => step(1), ArrowUp: () => step(-1) }),
    ...(tentacleId && {
      a: () => {
        setQuery("");
        setFilter("");
        expand(tentacleId);
        focusAddBox(tentacleId);
      },
      w: () => openSwarm(tentacleId),
      r: () => openRunList(tentacleId),
    }),
    ...(current?.kind === "header" && { Enter: () => toggleCollapsed(current.tentacle.tentacleId) }),
    ...(current?.kind === "item" &&
      itemKeys(current.tentacle, current.item, () => above && focusRow(above.key))),
  });
}
