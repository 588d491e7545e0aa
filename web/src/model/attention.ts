import type { Item, Job, PermissionRequest, PlanProgress, ProjectListing, Run, Terminal } from "../api/types";
import { enteredStateAt, runOf, terminalOf, waitsFor } from "./status";
import type { World } from "./world";

/** Most pressing first: an agent that waits is doing nothing, and finished work can keep. */
export const NEEDS = [
  "permission",
  "question",
  "blocked",
  "failed",
  "step",
  "queued",
  "held",
  "detached",
  "review",
  "plan",
  "list",
] as const;

/** `project` is set for a need of another project than the one on show. */
export type Need = { key: string; tentacleId: string; since: string; project?: ProjectListing } & (
  | { kind: "permission" | "question"; terminal: Terminal; run?: Run; request?: PermissionRequest }
  | { kind: "blocked" | "failed" | "queued" | "held" | "detached" | "review"; terminal?: Terminal; run: Run }
  | { kind: "step"; terminal?: undefined; run?: undefined; item: Item }
  | { kind: "plan"; terminal: Terminal; run?: undefined; planning: PlanProgress }
  | { kind: "list"; terminal?: undefined; run?: undefined; job: Job }
);

export type StepNeed = Extract<Need, { kind: "step" }>;

export const NEED_LABELS: Record<Need["kind"], string> = {
  permission: "Asks for permission",
  question: "Has a question",
  blocked: "Blocked or stalled",
  failed: "Failed",
  step: "For you to do",
  queued: "Not started",
  held: "Cannot merge yet",
  detached: "Its item is gone",
  review: "Ready for review",
  plan: "A plan waits",
  list: "A list waits",
};

function needOf(
  run: Run,
): Exclude<Need["kind"], "permission" | "question" | "step" | "plan" | "list"> | undefined {
  if (!run.needsPerson) return undefined;
  if (run.state === "blocked" || run.state === "failed" || run.state === "queued") return run.state;
  if (run.state === "merging" || run.state === "submitted") return "held";
  return run.detached ? "detached" : run.state === "review" ? run.state : "blocked";
}

/** A job that has ended is not told of ticks, so the list says what is still open. */
function stepsOf({ jobs, tentacles }: Pick<World, "jobs" | "tentacles">): StepNeed[] {
  return [...jobs.values()].flatMap(({ tentacleId, state, forPerson, startedAt }) => {
    if (state === "stopped" || !forPerson?.length) return [];
    const due = new Set(forPerson.map(({ itemId }) => itemId));
    return (tentacles.get(tentacleId)?.todoItems ?? [])
      .filter((item) => due.has(item.id) && item.forPerson && !item.done)
      .map((item) => ({
        kind: "step",
        key: `step:${tentacleId}:${item.id}`,
        tentacleId,
        since: startedAt,
        item,
      }));
  });
}

/** All that waits for a person. A run appears under its most pressing need, once for each open request. */
export function needsOf(world: Pick<World, "runs" | "terminals" | "jobs" | "tentacles">): Need[] {
  const needs: Need[] = stepsOf(world);
  for (const job of world.jobs.values()) {
    const { jobId, tentacleId, startedAt: since } = job;
    if (job.needsPerson) needs.push({ kind: "list", key: `list:${jobId}`, tentacleId, since, job });
  }
  for (const terminal of world.terminals.values()) {
    const kind = waitsFor(terminal);
    const { terminalId, tentacleId, waitingOn, createdAt, requests, planning } = terminal;
    if (!kind && planning && planning.state !== "drafting") {
      const key = `plan:${terminalId}:${planning.state}:${planning.version}`;
      needs.push({ kind: "plan", key, tentacleId, since: createdAt, terminal, planning });
    }
    if (!kind) continue;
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
  return needs.sort(byUrgency);
}

export const byUrgency = (a: Need, b: Need) =>
  NEEDS.indexOf(a.kind) - NEEDS.indexOf(b.kind) || a.since.localeCompare(b.since);
