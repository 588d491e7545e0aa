import type { PermissionRequest, Run, Terminal } from "../api/types";
import { enteredStateAt, runOf, terminalOf, waitsFor } from "./status";
import type { World } from "./world";

/** Most pressing first: an agent that waits is doing nothing, and finished work can keep. */
export const NEEDS = [
  "permission",
  "question",
  "blocked",
  "failed",
  "queued",
  "held",
  "detached",
  "review",
] as const;

export type Need = { key: string; tentacleId: string; since: string } & (
  | { kind: "permission" | "question"; terminal: Terminal; run?: Run; request?: PermissionRequest }
  | { kind: "blocked" | "failed" | "queued" | "held" | "detached" | "review"; terminal?: Terminal; run: Run }
);

export const NEED_LABELS: Record<Need["kind"], string> = {
  permission: "Asks for permission",
  question: "Has a question",
  blocked: "Blocked or stalled",
  failed: "Failed",
  queued: "Not started",
  held: "Cannot merge yet",
  detached: "Its item is gone",
  review: "Ready for review",
};

function needOf(run: Run): Exclude<Need["kind"], "permission" | "question"> | undefined {
  if (!run.needsPerson) return undefined;
  if (run.state === "blocked" || run.state === "failed" || run.state === "queued") return run.state;
  if (run.state === "merging") return "held";
  return run.detached ? "detached" : run.state === "review" ? run.state : "blocked";
}

/** All that waits for a person. A run appears under its most pressing need, once for each open request. */
export function needsOf(world: Pick<World, "runs" | "terminals">): Need[] {
  const needs: Need[] = [];
  for (const terminal of world.terminals.values()) {
    const kind = waitsFor(terminal);
    if (!kind) continue;
    const { terminalId, tentacleId, waitingOn, createdAt, requests } = terminal;
    const asking = { tentacleId, since: createdAt, terminal, run: runOf(world, terminal) };
    for (const request of requests)
      needs.push({ ...asking, kind: "permission", key: `${terminalId}:${request.requestId}`, request });
    if (requests.length === 0) needs.push({ ...asking, kind, key: `${kind}:${terminalId}:${waitingOn}` });
  }
  for (const run of world.runs.values()) {
    const [kind, terminal, since] = [needOf(run), terminalOf(world, run), enteredStateAt(run)];
    if (!kind || waitsFor(terminal)) continue;
    needs.push({
      key: `${kind}:${run.runId}:${since}`,
      kind,
      tentacleId: run.tentacleId,
      since,
      terminal,
      run,
    });
  }
  return needs.sort(
    (a, b) => NEEDS.indexOf(a.kind) - NEEDS.indexOf(b.kind) || a.since.localeCompare(b.since),
  );
}
