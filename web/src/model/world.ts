import type { DaemonEvent, Job, Run, Tentacle, Terminal } from "../api/types";

/** All that the event socket tells. A part that no event touched keeps its identity. */
export interface World {
  tentacles: ReadonlyMap<string, Tentacle>;
  terminals: ReadonlyMap<string, Terminal>;
  runs: ReadonlyMap<string, Run>;
  /** The latest job of each tentacle. */
  jobs: ReadonlyMap<string, Job>;
  /** Per terminal, rises when its plan or messages have to be read again. */
  revisions: ReadonlyMap<string, number>;
  /** Rises with each snapshot, after which anything fetched may be out of date. */
  epoch: number;
}

export const emptyWorld: World = {
  tentacles: new Map(),
  terminals: new Map(),
  runs: new Map(),
  jobs: new Map(),
  revisions: new Map(),
  epoch: 0,
};

const keyed = <T>(values: T[], key: (value: T) => string) =>
  new Map(values.map((value) => [key(value), value]));

const put = <T>(map: ReadonlyMap<string, T>, key: string, value: T) => new Map(map).set(key, value);

function without<T>(map: ReadonlyMap<string, T>, key: string) {
  const rest = new Map(map);
  rest.delete(key);
  return rest;
}

function revised(world: World, terminalId: string): World {
  return {
    ...world,
    revisions: put(world.revisions, terminalId, (world.revisions.get(terminalId) ?? 0) + 1),
  };
}

export function applyEvent(world: World, event: DaemonEvent): World {
  switch (event.type) {
    case "snapshot":
      return {
        tentacles: keyed(event.tentacles, (tentacle) => tentacle.tentacleId),
        terminals: keyed(event.terminals, (terminal) => terminal.terminalId),
        runs: keyed(event.runs, (run) => run.runId),
        jobs: keyed(event.jobs, (job) => job.tentacleId),
        revisions: world.revisions,
        epoch: world.epoch + 1,
      };
    case "tentacle-updated":
      return { ...world, tentacles: put(world.tentacles, event.tentacle.tentacleId, event.tentacle) };
    case "items-changed": {
      const { tentacleId, status, filesVersion, todoDone, items } = event;
      const known = world.tentacles.get(tentacleId);
      if (!known) return world;
      const todoItems = items.length > 0 ? [...known.todoItems] : known.todoItems;
      for (const item of items) todoItems[item.index] = item;
      const tentacle = { ...known, status, filesVersion, todoDone, todoItems };
      return { ...world, tentacles: put(world.tentacles, tentacleId, tentacle) };
    }
    case "tentacle-deleted":
      return { ...world, tentacles: without(world.tentacles, event.tentacleId) };
    case "run-updated":
      return { ...world, runs: put(world.runs, event.run.runId, event.run) };
    case "job-updated":
      return { ...world, jobs: put(world.jobs, event.job.tentacleId, event.job) };
    case "terminal-created":
    case "terminal-updated":
      return { ...world, terminals: put(world.terminals, event.snapshot.terminalId, event.snapshot) };
    case "terminal-deleted":
      return { ...world, terminals: without(world.terminals, event.terminalId) };
    case "terminal-state-changed": {
      const known = world.terminals.get(event.terminalId);
      if (!known) return world;
      const { agentRuntimeState, toolName } = event;
      const terminal = { ...known, agentRuntimeState, toolName: toolName ?? undefined };
      return { ...world, terminals: put(world.terminals, event.terminalId, terminal) };
    }
    case "message":
      return revised(world, event.message.toTerminalId);
    case "plan-updated":
      return revised(world, event.terminalId);
    default:
      // A newer daemon may send more kinds.
      return world;
  }
}
