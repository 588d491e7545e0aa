import type { Run, RunState } from "../api/types";
import { isUnfinished } from "../model/status";

export interface Span {
  state: RunState;
  reason?: string;
  from: number;
  to: number;
}

/** The stretches of time that a run spent in each state. One that is not finished reaches to `now`. */
export function spansOf(run: Run, now: number): Span[] {
  return run.timeline.flatMap(({ at, state, reason }, index) => {
    const from = Date.parse(at);
    const next = run.timeline[index + 1];
    if (!next && !isUnfinished(run)) return [];
    return { state, reason, from, to: Math.max(from, next ? Date.parse(next.at) : now) };
  });
}

export interface Batch {
  key: string;
  kind: "swarm" | "list" | "single";
  runs: Run[];
}

/** Runs that were started together, newest batch first. Single runs in a row share one. */
export function batchesOf(runs: Run[], listRunIds: string[]): Batch[] {
  const batches = new Map<string, Batch>();
  let previous: Batch | undefined;
  for (const run of runs.toSorted((a, b) => a.createdAt.localeCompare(b.createdAt))) {
    const kind = run.swarmId ? "swarm" : listRunIds.includes(run.runId) ? "list" : "single";
    const key =
      run.swarmId ?? (kind === "list" ? kind : previous?.kind === "single" ? previous.key : run.runId);
    previous = batches.get(key) ?? { key, kind, runs: [] };
    previous.runs.push(run);
    batches.set(key, previous);
  }
  return [...batches.values()].reverse();
}
