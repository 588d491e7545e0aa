import type { Item, Job, Run, RunState, Terminal } from "../api/types";
import type { World } from "./world";

/** The deck's five colours of meaning. */
export type Tone = "done" | "review" | "working" | "stuck" | "quiet";

export interface Status {
  label: string;
  tone: Tone;
  isMoving?: boolean;
}

export const RUN_STATUS: Record<RunState, Status> = {
  queued: { label: "Queued", tone: "quiet" },
  working: { label: "Working", tone: "working", isMoving: true },
  blocked: { label: "Blocked", tone: "stuck" },
  checking: { label: "Checking", tone: "working", isMoving: true },
  review: { label: "In review", tone: "review" },
  merging: { label: "Merging", tone: "review", isMoving: true },
  submitted: { label: "Pull request", tone: "review" },
  accepted: { label: "Accepted", tone: "done" },
  failed: { label: "Failed", tone: "stuck" },
  discarded: { label: "Discarded", tone: "quiet" },
};

/** A failed run is open, since it can be resumed, but nothing is under way for it. */
export const isUnfinished = (run: Run) => run.open && run.state !== "failed";

export const canRunAgain = (job: Job | undefined) => !job || job.endedAt !== undefined || job.needsPerson;

export const isRunning = (terminal: Terminal) => terminal.lifecycleState === "running";

export const hasEnded = (terminal: Terminal) =>
  !isRunning(terminal) && terminal.lifecycleState !== "registered";

export function waitsFor(terminal: Terminal | undefined): "permission" | "question" | undefined {
  if (!terminal || !isRunning(terminal)) return undefined;
  if (terminal.requests.length > 0 || terminal.agentRuntimeState === "waiting_for_permission")
    return "permission";
  return terminal.agentRuntimeState === "waiting_for_user" ? "question" : undefined;
}

function waitingStatus(terminal: Terminal | undefined): Status | undefined {
  const wait = waitsFor(terminal);
  return wait && { label: wait === "permission" ? "Needs permission" : "Has a question", tone: "stuck" };
}

export function runStatus(run: Run, terminal?: Terminal): Status {
  if (run.review?.state === "reading") return { label: "With the reviewer", tone: "review", isMoving: true };
  const canWait = run.state === "working" || run.state === "blocked";
  return (canWait && waitingStatus(terminal)) || RUN_STATUS[run.state];
}

export function terminalStatus(terminal: Terminal, run?: Run): Status {
  if (run) return waitingStatus(terminal) ?? RUN_STATUS[run.state];
  switch (terminal.lifecycleState) {
    case "registered":
      return { label: "Not started", tone: "quiet" };
    case "running":
      if (terminal.agentRuntimeState === "processing") return RUN_STATUS.working;
      return waitingStatus(terminal) ?? { label: "Running", tone: "working" };
    case "stopped":
      return { label: "Stopped", tone: "quiet" };
    case "stale":
      return { label: "Lost", tone: "stuck" };
    case "exited": {
      const cause = terminal.exitSignal ?? (terminal.exitCode || undefined);
      return cause ? { label: `Exited (${cause})`, tone: "stuck" } : { label: "Exited", tone: "quiet" };
    }
  }
}

/** A finished run gives its terminal's id up, so the id alone may name another run's terminal. */
export function terminalOf(world: Pick<World, "terminals">, run: Run | undefined): Terminal | undefined {
  const terminal = run && world.terminals.get(run.terminalId);
  return terminal?.runId === run?.runId ? terminal : undefined;
}

export const runOf = (world: Pick<World, "runs">, terminal: Terminal) =>
  terminal.runId === undefined ? undefined : world.runs.get(terminal.runId);

export const enteredStateAt = (run: Run) => run.timeline.at(-1)?.at ?? run.createdAt;

/** How many runs land before this one. Each base has a queue of its own, in which a parked run is passed. */
export const countAhead = (runs: World["runs"], { queue: place, baseBranch }: Run) =>
  [...runs.values()].filter(
    ({ queue, baseBranch: base }) =>
      place && queue && base === baseBranch && queue.step !== "parked" && queue.order < place.order,
  ).length;

export function runOfItem(runs: World["runs"], item: Item): Run | undefined {
  const run = item.runId === undefined ? undefined : runs.get(item.runId);
  // The run's own event may come before its tentacle's.
  return run?.open ? run : undefined;
}

export type Stage = "done" | "review" | "working" | "stuck" | "open";
export type Progress = Record<Stage, number>;

export function stageOf(item: Item, run: Run | undefined): Stage {
  if (item.done) return "done";
  if (!run) return "open";
  const { tone } = RUN_STATUS[run.state];
  return tone === "quiet" ? "working" : tone;
}

export function progressOf(lists: Iterable<{ todoItems: Item[] }>, runs: World["runs"]): Progress {
  const progress = { done: 0, review: 0, working: 0, stuck: 0, open: 0 };
  for (const { todoItems } of lists) {
    for (const item of todoItems) progress[stageOf(item, runOfItem(runs, item))] += 1;
  }
  return progress;
}
