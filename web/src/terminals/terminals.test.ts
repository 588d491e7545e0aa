import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { sampleTerminal } from "../model/samples";
import { TerminalLink } from "./link";
import { familyOf, terminalTree } from "./tree";

class FakeSocket {
  readyState = 0;
  sent: string[] = [];
  onopen?: () => void;
  onclose?: () => void;
  onmessage?: (event: { data: unknown }) => void;

  send(message: string) {
    this.sent.push(JSON.parse(message).data);
  }
  open() {
    this.readyState = 1;
    this.onopen?.();
  }
  close() {
    this.readyState = 3;
    this.onclose?.();
  }
  deliver(...sizes: number[]) {
    for (const size of sizes) this.onmessage?.({ data: new ArrayBuffer(size) });
  }
}

/** A link to a display that draws nothing until it is told to. */
function linkToSlowDisplay() {
  const sockets: FakeSocket[] = [];
  const queue: { bytes: number; whenDrawn?: () => void }[] = [];
  const open = () => sockets[sockets.push(new FakeSocket()) - 1] as unknown as WebSocket;
  const write = (data: Uint8Array | string, whenDrawn?: () => void) =>
    queue.push({ bytes: data.length, whenDrawn });
  const link = new TerminalLink({ write, resize: vi.fn() }, { open, maxBacklogBytes: 100, restMs: 50 });
  const first = sockets[0] as FakeSocket;
  first.open();
  function catchUp() {
    for (const { whenDrawn } of queue.splice(0)) whenDrawn?.();
    vi.runAllTimers();
  }
  return { link, first, sockets, catchUp, queued: () => queue.reduce((sum, { bytes }) => sum + bytes, 0) };
}

describe("a terminal's link", () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  test("a flood is skipped, and what was typed meanwhile arrives", () => {
    const { link, first, sockets, catchUp, queued } = linkToSlowDisplay();
    first.deliver(10, ...Array(1000).fill(60));
    expect([queued(), first.readyState]).toEqual([130, 3]);
    link.type("\x03");
    catchUp();
    sockets[1]?.open();
    expect(sockets[1]?.sent).toEqual(["\x03"]);
  });

  test("a long history is not taken for a flood", () => {
    const { first, queued } = linkToSlowDisplay();
    first.deliver(5000, 1);
    expect([queued(), first.readyState]).toEqual([5001, 1]);
  });

  test("what is typed while the daemon is away is never sent", () => {
    const { link, first, sockets, catchUp } = linkToSlowDisplay();
    first.close();
    link.type("y\r");
    catchUp();
    sockets[1]?.open();
    expect(sockets[1]?.sent).toEqual([]);
  });

  test("an ended terminal is attached to again only when revived", () => {
    const { link, first, sockets, catchUp } = linkToSlowDisplay();
    first.onmessage?.({ data: '{"type":"exit"}' });
    first.close();
    catchUp();
    expect(sockets).toHaveLength(1);
    link.revive();
    expect(sockets).toHaveLength(2);
  });

  test("a closed link stays closed, even in the middle of a skip", () => {
    const { link, first, sockets, catchUp } = linkToSlowDisplay();
    first.deliver(1, 500, 1);
    link.close();
    catchUp();
    expect(sockets).toHaveLength(1);
  });

  test("a long paste goes in pieces that split no character", () => {
    const { link, first } = linkToSlowDisplay();
    const text = `x${"🐙".repeat(70_000)}`;
    link.type(text);
    expect(first.sent.map((piece) => piece.isWellFormed())).toEqual([true, true, true]);
    expect(first.sent.join("")).toBe(text);
  });
});

test("the tree puts children under their parent, and loses no orphan or loop", () => {
  const parents = { worker: "lead", free: undefined, lead: undefined, orphan: "gone", loop: "loop" };
  const tree = terminalTree(
    Object.entries(parents).map(([id, parentTerminalId]) => sampleTerminal(id, { parentTerminalId })),
  );
  expect(tree.map(({ terminal, depth }) => `${depth} ${terminal.terminalId}`)).toEqual([
    "0 free",
    "0 lead",
    "1 worker",
    "0 orphan",
    "0 loop",
  ]);
});

test("a family is a terminal with its descendants, and no sibling", () => {
  const parents = { lead: undefined, a: "lead", b: "lead", "under a": "a", free: undefined };
  const terminals = Object.entries(parents).map(([id, parentTerminalId]) =>
    sampleTerminal(id, { parentTerminalId }),
  );
  const family = (id: string) => familyOf(terminals, id).map(({ terminalId }) => terminalId);
  expect(["lead", "a", "free", "gone"].map(family)).toEqual([
    ["lead", "a", "under a", "b"],
    ["a", "under a"],
    ["free"],
    [],
  ]);
});
