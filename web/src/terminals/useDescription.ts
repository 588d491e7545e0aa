import type { Terminal } from "../api/types";
import { titleOf } from "../model/format";
import { runOf, terminalStatus } from "../model/status";
import { useLive } from "../state/live";
import { useTentacle } from "../state/useTentacles";

/** What a person knows a terminal by: its work, more than its id. */
export function useDescription(terminal: Terminal) {
  const run = useLive((live) => runOf(live, terminal));
  const area = useTentacle(terminal.tentacleId)?.displayName ?? terminal.tentacleId;
  const ownName = terminal.role === "coordinator" ? `${area} coordinator` : terminal.tentacleName;
  return { run, title: run ? titleOf(run.itemText) : ownName, status: terminalStatus(terminal, run) };
}
