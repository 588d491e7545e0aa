import { expect, test } from "vitest";
import { sampleRun } from "../model/samples";
import { batchesOf, spansOf } from "./timeline";

const at = (milliseconds: number) => new Date(milliseconds).toISOString();

test("only an unfinished run reaches to the present", () => {
  const spans = (state: "review" | "failed") => {
    const timeline = [
      { at: at(10), state: "working" as const },
      { at: at(30), state },
    ];
    return spansOf(sampleRun("a", { state, timeline }), 100).map(({ from, to }) => [from, to]);
  };
  expect(spans("review")).toEqual([
    [10, 30],
    [30, 100],
  ]);
  expect(spans("failed")).toEqual([[10, 30]]);
});

test("runs are grouped by what started them, newest first", () => {
  const swarms = { a: undefined, b: undefined, c: "s", d: undefined, e: "s", f: undefined };
  const runs = Object.entries(swarms).map(([id, swarmId], index) =>
    sampleRun(id, { swarmId, createdAt: at(index) }),
  );
  const batches = batchesOf(runs, ["f"]).map(({ kind, runs }) => `${kind} ${runs.map((run) => run.runId)}`);
  expect(batches).toEqual(["list f", "single d", "swarm c,e", "single a,b"]);
});
