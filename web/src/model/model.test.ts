import { describe, expect, test } from "vitest";
import { needsOf } from "./attention";
import { duration, titleOf } from "./format";
import { links, parseRoute } from "./route";
import { sampleItems, sampleRun, sampleTentacle, sampleTerminal, sampleWorld } from "./samples";
import { countAhead, progressOf, runOfItem, terminalOf } from "./status";
import { applyEvent } from "./world";

describe("the world", () => {
  test("an event leaves the parts that it does not touch identical", () => {
    const before = sampleWorld([sampleRun("a")], [sampleTerminal("t")]);
    const after = applyEvent(before, { type: "run-updated", run: sampleRun("a", { state: "review" }) });
    expect(after.terminals).toBe(before.terminals);
    expect([before.runs.get("a")?.state, after.runs.get("a")?.state]).toEqual(["working", "review"]);
  });

  test("a snapshot drops what went away meanwhile", () => {
    const snapshot = { type: "snapshot" as const, tentacles: [], terminals: [], runs: [], jobs: [] };
    const after = applyEvent(sampleWorld([sampleRun("a")], [sampleTerminal("t")]), snapshot);
    expect([after.runs.size, after.terminals.size, after.epoch]).toEqual([0, 0, 2]);
  });

  test("a failed run does not claim the terminal that took over its id", () => {
    const [old, next] = [
      sampleRun("old", { terminalId: "t", state: "failed" }),
      sampleRun("next", { terminalId: "t" }),
    ];
    const world = sampleWorld([old, next], [sampleTerminal("t", { runId: "next" })]);
    expect([terminalOf(world, old), terminalOf(world, next)?.terminalId]).toEqual([undefined, "t"]);
  });

  test("a run's place counts those that land before it on its base", () => {
    const queued = (id: string, order: number, step: "checking" | "parked", fields = {}) =>
      sampleRun(id, { state: "merging", baseBranch: "main", queue: { order, step, note: "" }, ...fields });
    const runs = [
      queued("elsewhere", 1, "checking", { baseBranch: "next" }),
      queued("parked", 2, "parked"),
      queued("checked for review", 3, "checking", { state: "checking" }),
      queued("last", 5, "checking"),
      queued("second", 4, "checking"),
      sampleRun("pull request", { state: "merging", baseBranch: "main" }),
    ];
    expect(runs.map((run) => countAhead(sampleWorld(runs).runs, run))).toEqual([0, 0, 0, 2, 1, 0]);
  });

  test("an item shows the run that it names", () => {
    const { runs } = sampleWorld([
      sampleRun("named", { itemId: "a", state: "failed" }),
      sampleRun("a"),
      sampleRun("b"),
    ]);
    const items = sampleItems({ a: { runId: "named" }, b: {} });
    expect(items.map((item) => runOfItem(runs, item)?.runId)).toEqual(["named", undefined]);
  });

  test("progress counts each item once", () => {
    const items = sampleItems({
      ticked: { done: true },
      merging: { runId: "merging" },
      queued: { runId: "queued" },
      blocked: { runId: "blocked" },
      discarded: { runId: "discarded" },
      free: {},
    });
    const states = ["merging", "queued", "blocked", "discarded"] as const;
    const { runs } = sampleWorld([
      sampleRun("ticked"),
      ...states.map((state) => sampleRun(state, { state })),
    ]);
    expect(progressOf([sampleTentacle(items)], runs)).toEqual({
      done: 1,
      review: 1,
      working: 1,
      stuck: 1,
      open: 2,
    });
  });
});

describe("what needs a person", () => {
  test("the most pressing comes first, and work that moves by itself is left out", () => {
    const runs = [
      sampleRun("review", { state: "review", needsPerson: true }),
      sampleRun("detached", { state: "review", detached: true, needsPerson: true }),
      sampleRun("held", { state: "merging", needsPerson: true }),
      sampleRun("forgotten", { state: "queued", needsPerson: true }),
      sampleRun("failed", { state: "failed", needsPerson: true }),
      sampleRun("queued", { state: "queued" }),
      sampleRun("merging", { state: "merging" }),
      sampleRun("accepted", { state: "accepted", detached: true }),
      sampleRun("working"),
    ];
    expect(needsOf(sampleWorld(runs)).map((need) => need.kind)).toEqual([
      "failed",
      "queued",
      "held",
      "detached",
      "review",
    ]);
  });

  test("a run that stalls at a dialog appears once, and an ended terminal asks nothing", () => {
    const asking = { agentRuntimeState: "waiting_for_permission" } as const;
    const terminals = [
      sampleTerminal("a", { ...asking, runId: "a" }),
      sampleTerminal("b", { ...asking, lifecycleState: "exited" }),
    ];
    const needs = needsOf(sampleWorld([sampleRun("a", { state: "blocked", needsPerson: true })], terminals));
    expect(needs.map((need) => [need.kind, need.run?.runId])).toEqual([["permission", "a"]]);
  });
});

test.each(["plain", "a b", "100%", "%20", "a/b?c#d", "日本語"])("the id %s survives a link", (id) => {
  expect(parseRoute(links.files(id, id))).toEqual({
    view: "tentacle",
    tentacleId: id,
    tab: "files",
    file: id,
  });
});

test.each(["/%E0%A4", "/tentacles", "/tentacles/a/b"])("%s is no page", (path) => {
  expect(parseRoute(path).view).toBe("unknown");
});

test("durations keep two units", () => {
  expect([-5, 59_999, 61_000, 3_660_000, 90_000_000].map(duration)).toEqual([
    "0s",
    "59s",
    "1m 1s",
    "1h 1m",
    "1d 1h",
  ]);
});

test("a title drops the command and markers, unless nothing else is there", () => {
  expect(titleOf("**Sort** `Vec<T>` `$ sort x` (id: a) (needs: b, c)")).toBe("Sort Vec<T>");
  expect(titleOf("`$ make`")).toBe("`$ make`");
});
