import type { Item, Run, RunState, Terminal } from "../api/types";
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
  accepted: { label: "Accepted", tone: "done" },
  failed: { label: "Failed", tone: "stuck" },
  discarded: { label: "Discarded", tone: "quiet" },
};

/** Nothing more can be done with it. A failed run is not closed, since it can be resumed. */
export const isClosed = (run: Run) => run.state === "accepted" || run.state === "discarded";

export const isUnfinished = (run: Run) => !isClosed(run) && run.state !== "failed";

export const isRunning = (terminal: Terminal) => terminal.lifecycleState === "running";

export const hasEnded = (terminal: Terminal) =>
  !isRunning(terminal) && terminal.lifecycleState !== "registered";

export function waitsFor(terminal: Terminal | undefined): "permission" | "question" | undefined {
  if (!terminal || !isRunning(terminal)) return undefined;
  if (terminal.agentRuntimeState === "waiting_for_permission") return "permission";
  return terminal.agentRuntimeState === "waiting_for_user" ? "question" : undefined;
}

function waitingStatus(terminal: Terminal | undefined): Status | undefined {
  const wait = waitsFor(terminal);
  return wait && { label: wait === "permission" ? "Needs permission" : "Has a question", tone: "stuck" };
}

export function runStatus(run: Run, terminal?: Terminal): Status {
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

export type RunsByItem = ReadonlyMap<string, Run>;
export const NO_RUNS: RunsByItem = new Map();
const indexes = new WeakMap<World["runs"], Map<string, Map<string, Run>>>();

/** The run that each item of a tentacle has. Of several, an unfinished one beats a failed one. */
export function runsByItem(runs: World["runs"], tentacleId: string): RunsByItem {
  let index = indexes.get(runs);
  if (!index) {
    index = new Map();
    for (const run of runs.values()) {
      if (isClosed(run)) continue;
      const items = index.get(run.tentacleId) ?? new Map<string, Run>();
      const rival = items.get(run.itemId);
      if (!rival || !isUnfinished(rival)) index.set(run.tentacleId, items.set(run.itemId, run));
    }
    indexes.set(runs, index);
  }
  return index.get(tentacleId) ?? NO_RUNS;
}

export type Stage = "done" | "review" | "working" | "stuck" | "open";
export type Progress = Record<Stage, number>;

export function stageOf(item: Item, run: Run | undefined): Stage {
  if (item.done) return "done";
  if (!run) return "open";
  const { tone } = RUN_STATUS[run.state];
  return tone === "quiet" ? "working" : tone;
}

export function progressOf(
  lists: Iterable<{ tentacleId: string; todoItems: Item[] }>,
  runs: World["runs"],
): Progress {
  const progress = { done: 0, review: 0, working: 0, stuck: 0, open: 0 };
  for (const { tentacleId, todoItems } of lists) {
    const byItem = runsByItem(runs, tentacleId);
    for (const item of todoItems) progress[stageOf(item, byItem.get(item.id))] += 1;
  }
  return progress;
}
