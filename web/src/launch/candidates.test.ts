import { expect, test } from "vitest";
import { sampleItems } from "../model/samples";
import { swarmCandidates } from "./candidates";

test("a swarm is offered the outermost open items, and the optional and started ones unpicked", () => {
  const items = sampleItems({
    open: {},
    "in open": { parent: 0 },
    done: { done: true },
    "in done": { parent: 2 },
    started: { inProgress: true },
    "in started": { parent: 4 },
    optional: { optional: true },
    "in optional": { parent: 6 },
  });
  const offered = swarmCandidates(items).map(({ item, startsUnasked }) =>
    startsUnasked ? item.id : `(${item.id})`,
  );
  expect(offered).toEqual(["open", "in done", "(started)", "in started", "(optional)", "(in optional)"]);
});
