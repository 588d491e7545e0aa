// Wire values for unit tests, with only what a test cares about spelled out.
import type { Item, Run, Tentacle, Terminal } from "../api/types";
import { applyEvent, emptyWorld } from "./world";

const START = "2026-01-01T00:00:00.000Z";

export const sampleRun = (runId: string, fields: Partial<Run> = {}): Run => ({
  runId,
  tentacleId: "work",
  itemId: runId,
  itemText: runId,
  terminalId: runId,
  agent: "shell",
  workspaceMode: "worktree",
  state: "working",
  attempt: 1,
  createdAt: START,
  timeline: [],
  open: fields.state !== "accepted" && fields.state !== "discarded",
  needsPerson: false,
  actions: [],
  terms: { permissions: "ask", land: "local" },
  task: {},
  ...fields,
});

export const sampleTerminal = (terminalId: string, fields: Partial<Terminal> = {}): Terminal => ({
  terminalId,
  label: terminalId,
  state: "live",
  tentacleId: "work",
  tentacleName: terminalId,
  workspaceMode: "shared",
  createdAt: START,
  hasUserPrompt: false,
  agentProvider: "shell",
  role: "free",
  lifecycleState: "running",
  requests: [],
  undelivered: 0,
  ...fields,
});

/** Items whose ids are their texts, in the given order. */
export const sampleItems = (items: Record<string, Partial<Item>>): Item[] =>
  Object.entries(items).map(([id, fields], index) => ({
    id,
    index,
    text: id,
    done: false,
    line: index + 1,
    ...fields,
  }));

export const sampleTentacle = (todoItems: Item[]): Tentacle => ({
  tentacleId: "work",
  displayName: "Work",
  description: "",
  status: "idle",
  color: null,
  octopus: {},
  scope: { paths: [], tags: [] },
  vaultFiles: [],
  filesVersion: "",
  todoTotal: todoItems.length,
  todoDone: todoItems.filter((item) => item.done).length,
  todoItems,
  suggestedSkills: [],
});

export const sampleWorld = (runs: Run[] = [], terminals: Terminal[] = []) =>
  applyEvent(emptyWorld, { type: "snapshot", tentacles: [], jobs: [], runs, terminals });
