import { describe, expect, test } from "vitest";
import type { Item, Tentacle } from "../api/types";
import { sampleItems, sampleTentacle, sampleWorld } from "../model/samples";
import { movesBeside, movesByStep } from "./moves";
import { type BoardView, boardRows, itemKey, type Row } from "./rows";

const items = sampleItems({
  a: { section: "One" },
  a1: { section: "One", parent: 0, done: true },
  b: { section: "One" },
  c: { section: "Two" },
  d: { section: "Two" },
});
const item = (id: string) => items.find((one) => one.id === id) as Item;

describe("rows", () => {
  const listed: Tentacle = {
    ...sampleTentacle(
      sampleItems({
        a: { line: 4 },
        a1: { line: 5, parent: 0, done: true },
        b: { line: 7 },
        c1: { line: 10, notes: "Café" },
        c2: { line: 11, parent: 3 },
        d: { line: 14 },
      }),
    ),
    headings: [
      { line: 1, level: 1, text: "Title" },
      { line: 2, level: 2, text: "One" },
      { line: 3, level: 3, text: "Tests" },
      { line: 6, level: 3, text: "Code" },
      { line: 8, level: 2, text: "Two" },
      { line: 13, level: 3, text: "Tests" },
    ],
    warnings: [{ line: 9, message: "Not an item", stray: { text: "- [-] c", endLine: 12 } }],
  };

  function shown(view: Partial<BoardView>, tentacle = listed) {
    const all = { query: "", filter: "", collapsed: [], pinned: new Set<string>(), reworded: [] } as const;
    const describe = (row: Row) => {
      if (row.kind === "section") return "#".repeat(row.depth + 1) + row.title;
      return row.kind === "item" ? ">".repeat(row.depth) + row.item.id : row.kind;
    };
    return boardRows([tentacle], sampleWorld(), { ...all, ...view })
      .map(describe)
      .join(" ");
  }

  test("every level of heading shows but the title, and a stray line holds its sub-items", () => {
    expect(shown({})).toBe("header #One ##Tests a >a1 ##Code b #Two stray >c1 >>c2 ##Tests d add");
    expect(shown({}, { ...listed, headings: listed.headings?.slice(0, 1), warnings: [] })).toBe(
      "header a >a1 b c1 >c2 d add",
    );
  });

  test("the box that adds is above a closing section", () => {
    const todoItems = listed.todoItems.slice(0, 3);
    expect(shown({}, { ...listed, todoItems })).toContain("b add #Two stray");
  });

  test("a match brings its parents and headings along, and opens a collapsed card", () => {
    expect(shown({ filter: "done" })).toBe("header #One ##Tests a >a1");
    expect(shown({ collapsed: ["work"] })).toBe("header");
    expect(shown({ collapsed: ["work"], query: "CAFE" })).toBe("header #Two stray >c1");
  });

  test("search sees every heading above an item", () => {
    expect(shown({ query: "two tests" })).toBe("header #Two ##Tests d");
  });

  test("no filter hides the cursor's item, or text whose item has gone", () => {
    expect(shown({ query: "nothing", pinned: new Set([itemKey("work", "b")]) })).toBe("header #One ##Code b");
    expect(shown({ query: "nothing", reworded: [itemKey("work", "gone")] })).toBe("header orphan");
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
