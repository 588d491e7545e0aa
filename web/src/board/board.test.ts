import { describe, expect, test } from "vitest";
import type { Item } from "../api/types";
import { sampleItems, sampleTentacle, sampleWorld } from "../model/samples";
import { movesBeside, movesByStep } from "./moves";
import { type BoardView, boardRows } from "./rows";

const items = sampleItems({
  a: { section: "One" },
  a1: { section: "One", parent: 0, done: true },
  b: { section: "One" },
  c: { section: "Two" },
  d: { section: "Two", notes: "needle" },
});
const item = (id: string) => items.find((one) => one.id === id) as Item;

describe("rows", () => {
  function shown(view: Partial<BoardView>, list = items) {
    const rows = boardRows([sampleTentacle(list)], sampleWorld(), {
      query: "",
      filter: "",
      collapsed: [],
      ...view,
    });
    return rows.map((row) => (row.kind === "item" ? row.item.id : row.kind)).join(" ");
  }

  test("headings show only where they divide the items", () => {
    expect(shown({})).toBe("header section a a1 b section c d add");
    expect(shown({}, items.slice(0, 3))).toBe("header a a1 b add");
  });

  test("a match brings its parents along, and opens a collapsed card", () => {
    expect(shown({ filter: "done" })).toBe("header section a a1");
    expect(shown({ collapsed: ["work"] })).toBe("header");
    expect(shown({ collapsed: ["work"], query: "NEEDLE" })).toBe("header section d");
  });

  test("no filter hides what is being typed", () => {
    const view = (itemId: string) => ({ query: "nothing", rewording: { tentacleId: "work", itemId } });
    expect(shown(view("b"))).toBe("header section b");
    expect(shown(view("gone"))).toBe("header orphan");
  });
});

describe("moves", () => {
  const step = (id: string, by: 1 | -1) =>
    movesByStep(items, item(id), by).map((move) => `${move.itemId} before ${move.beforeItemId}`);

  test("a step passes a sibling with its sub-items, and stays in the section", () => {
    expect(step("b", -1)).toEqual(["b before a"]);
    expect(step("a", 1)).toEqual(["b before a"]);
  });

  test("a step at a section's edge only crosses the heading", () => {
    expect(step("b", 1)).toEqual(["b before c"]);
    expect(step("c", -1)).toEqual(["c before b", "b before c"]);
  });

  test("nothing moves off the ends, or into itself", () => {
    expect([step("a", -1), step("d", 1), step("a1", 1)].flat()).toEqual([]);
    expect(movesBeside(items, "a", "after", item("a1"))).toEqual([]);
  });
});
