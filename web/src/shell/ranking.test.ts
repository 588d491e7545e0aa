import { expect, test } from "vitest";
import { type Findable, ranked } from "./ranking";

const labels = (all: Findable[], query: string) => ranked(all, query).map(({ label }) => label);
const perTentacle = Array.from({ length: 30 }, (_, n) => ({
  label: "Run the whole list",
  detail: `Area ${n}`,
}));

test("an item is not buried under a command that every tentacle has", () => {
  const all = [...perTentacle, { label: "Run the tests in each area" }];
  expect(labels(all, "run").slice(0, 2)).toEqual(["Run the whole list", "Run the tests in each area"]);
  expect(labels(all, "area")[0]).toBe("Run the tests in each area");
  expect(ranked(all, "run area 17")).toEqual([perTentacle[17]]);
});

test("notes are searched, after labels, and accents do not matter", () => {
  const all = [{ label: "Order", keywords: "at the cafe" }, { label: "Open the Café" }, { label: "Tea" }];
  for (const query of ["cafe", "CAFÉ"]) expect(labels(all, query)).toEqual(["Open the Café", "Order"]);
});
