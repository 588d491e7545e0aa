import type { Item, Tentacle } from "../api/types";
import { openRunList } from "../launch/RunListDialog";
import { openSolve } from "../launch/SolveDialog";
import { openSwarm } from "../launch/SwarmDialog";
import { runsByItem, terminalOf } from "../model/status";
import { runLink } from "../review/runActions";
import { navigate } from "../state/address";
import { useLive } from "../state/live";
import { attempt } from "../state/toasts";
import { type Shortcuts, stepKeys, useShortcuts } from "../state/useShortcuts";
import { toggleCollapsed } from "./Card";
import { focusRow, startRewording, useCursor } from "./cursor";
import { deleteItem, toggleItem, undoDelete } from "./edits";
import { stepItem } from "./ItemRow";
import { type Row, rowKey } from "./rows";

function itemKeys(tentacle: Tentacle, item: Item, leave: () => void): Shortcuts {
  const { tentacleId } = tentacle;
  const solve = () => item.done || openSolve(tentacleId, item);
  const remove = () => attempt(() => deleteItem(tentacleId, item).then(leave));
  return {
    x: () => attempt(() => toggleItem(tentacleId, item)),
    e: () => startRewording(tentacleId, item),
    s: solve,
    Delete: remove,
    Backspace: remove,
    "Alt+ArrowUp": () => attempt(() => stepItem(tentacle, item, -1)),
    "Alt+ArrowDown": () => attempt(() => stepItem(tentacle, item, 1)),
    Enter: () => {
      const live = useLive.getState();
      const run = runsByItem(live.runs, tentacleId).get(item.id);
      return run ? navigate(runLink(run, terminalOf(live, run))) : solve();
    },
  };
}

export function useBoardKeys(rows: Row[], currentIndex: number) {
  const tentacleId = (rows[currentIndex] ?? rows[0])?.tentacle.tentacleId;
  // A row shows as current only while it has the focus, and no key may act on a row unseen.
  const current = useCursor((cursor) => cursor.hasFocus) ? rows[currentIndex] : undefined;

  function step(by: 1 | -1) {
    const isStop = (row: Row) => row.kind === "item" || row.kind === "header";
    const next =
      by === 1 ? rows.slice(currentIndex + 1).find(isStop) : rows.slice(0, currentIndex).findLast(isStop);
    if (next) focusRow(next.key);
  }

  const undo = () => attempt(() => undoDelete());
  useShortcuts({
    ...stepKeys(step),
    u: undo,
    "Mod+z": undo,
    ...(current && { ArrowDown: () => step(1), ArrowUp: () => step(-1) }),
    ...(tentacleId && {
      a: () => {
        if (
          rows.some(
            (row) => row.kind === "header" && row.isCollapsed && row.tentacle.tentacleId === tentacleId,
          )
        )
          toggleCollapsed(tentacleId);
        focusRow(rowKey(tentacleId, "add"));
      },
      w: () => openSwarm(tentacleId),
      r: () => openRunList(tentacleId),
    }),
    ...(current?.kind === "header" && { Enter: () => toggleCollapsed(current.tentacle.tentacleId) }),
    ...(current?.kind === "item" && itemKeys(current.tentacle, current.item, () => step(-1))),
  });
}
