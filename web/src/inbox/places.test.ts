import { expect, test } from "vitest";
import type { Need } from "../model/attention";
import { sampleRun } from "../model/samples";
import { type Arrangement, arrange, groupsOf } from "./places";

const need = (key: string, kind: "failed" | "review" = "review"): Need => ({
  key,
  kind,
  tentacleId: "work",
  since: "",
  run: sampleRun(key),
});
const [a, b, urgent] = [need("a"), need("b"), need("urgent", "failed")];
const start = arrange({ places: [], lastId: 0 }, [a, b], false);
const shown = ({ places }: Arrangement) =>
  groupsOf(places).map((group) => group.places.map((one) => (one.isVacated ? "-" : one.need.key)));

test("a new card goes below the old ones, however pressing it is", () => {
  expect(shown(arrange(start, [urgent, a, b], false))).toEqual([["a", "b"], ["urgent"]]);
});

test("a card's place stays empty under a pointer, also when its need comes back", () => {
  const vacated = arrange(start, [b], true);
  expect(shown(vacated)).toEqual([["-", "b"]]);
  const back = arrange(vacated, [a, b], true);
  expect(shown(back)).toEqual([["-", "b", "a"]]);
  expect(shown(arrange(back, [a, b], false))).toEqual([["b", "a"]]);
});
