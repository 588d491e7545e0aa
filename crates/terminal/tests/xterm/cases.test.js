// One case for each piece of state that a snapshot must carry.

import assert from "node:assert/strict";
import { test } from "node:test";
import { assertRestored } from "./compare.js";

const lines = (count, prefix = "line") => Array.from({ length: count }, (_, n) => `${prefix} ${n}\r\n`).join("");
const PARAGRAPH = `${"the quick brown fox jumps over 日本語 dogs ".repeat(3)}\r\nshort\r\n`;

const CASES = {
  colours: { before: "\x1b[31ma\x1b[92;104mb\x1b[38;5;200;48;5;3mc\x1b[38;2;1;2;3;48;2;4;5;6md\x1b[39;49me" },
  attributes: { before: [1, 2, 3, 4, 7, 8, 9, "1;2;3;9"].map((code) => `\x1b[${code}mx\x1b[m`).join("") },
  "underline styles": { before: "\x1b[4:3;58;2;9;8;7ma\x1b[0;4:2mb\x1b[4:4;58;5;1mc\x1b[4:5md", after: "e" },
  "erased background": { before: "\x1b[44m\x1b[2Ja\x1b[42m\x1b[K\r\n\x1b[41m\x1b[3X\x1b[m", after: lines(2) },
  links: { before: "\x1b]8;;https://example.com/a;b\x07link\x1b]8;;\x07 not \x1b]8;id=1;file:///x\x07op", after: "en" },
  "wide and combining characters": { before: "日本語 e\u0301a\u0308\u0323 🐙 한\r\n", after: "é" },
  "a wide character at the margin": { before: `${"a".repeat(19)}日本`, after: "語" },
  scrollback: { before: lines(100), after: lines(3) },
  "more than the scrollback holds": { before: `\x1b[1m${lines(12000, "\x1b[32mline")}`, after: "x" },
  "a cleared screen": { before: `${lines(10)}\x1b[H\x1b[2Jnew` },
  "cleared scrollback": { before: `${lines(10)}\x1b[3J` },
  "lines scrolled out of a region": { before: `\x1b[6;1Hstatus\x1b[1;4r${lines(100)}`, after: lines(2) },
  "the alternate screen": { before: `${lines(10)}\x1b[32m$ \x1b[?1049h\x1b[m\x1b[3;3Hfull`, after: "\x1b[?1049lx" },
  "leaving the alternate screen": { before: `${lines(10)}\x1b[?1049hfull\x1b[?1049l`, after: "x" },
  "scroll region": { before: `${lines(5)}\x1b[2;4r\x1b[4;1H`, after: lines(4, "in") },
  "origin mode": { before: "\x1b[2;5r\x1b[?6h\x1b[2;3Ha\x1b[9;1Hb", after: "c\x1b[Hd" },
  "a cursor restored above the origin": { before: "a\x1b7\x1b[3;5r\x1b[?6h\x1b8b", after: "c" },
  "a cursor restored below the region": { before: "\x1b[6;1Ha\x1b7\x1b[2;4r\x1b[?6h\x1b8b", after: "c" },
  "origin mode set on the alternate screen": { before: "\x1b[3;5ra\x1b[?1049h\x1b[?6h\x1b[?1049lb", after: "c" },
  "saved cursor": { before: "\x1b[3;5H\x1b[1;35m\x1b7\x1b[m\x1b[Ha", after: "b\x1b8c" },
  "pending wrap": { before: `\x1b[31m${"a".repeat(20)}\x1b[32m`, after: "b" },
  "pending wrap after a wide character": { before: `${lines(7)}${"日".repeat(10)}`, after: "b" },
  "current pen": { before: "a\x1b[1;4;33;45m", after: "b\x1b[K" },
  "line drawing": { before: "\x1b(0lqk", after: "mqj\x1b(Bq" },
  "line drawing by shift": { before: "\x1b)0q\x0eq", after: "x\x0fx" },
  "autowrap off": { before: "\x1b[?7labc", after: "d".repeat(30) },
  "insert mode": { before: "abcdef\r\x1b[4h", after: "XY" },
  "tab stops": { before: "\x1b[3g\x1b[4G\x1bH\x1b[11G\x1bH\ra\tb", after: "\tc\r\n\td" },
  "bracketed paste": { before: "\x1b[?2004h" },
  "application cursor and keypad": { before: "\x1b[?1h\x1b=" },
  "mouse clicks": { before: "\x1b[?1000h" },
  "mouse drags": { before: "\x1b[?1000h\x1b[?1002h\x1b[?1006h" },
  "mouse motion": { before: "\x1b[?1003h\x1b[?1006h" },
  focus: { before: "\x1b[?1004h" },
  "hidden cursor": { before: "\x1b[?25l" },
  "cursor shape": { before: "\x1b[5 q" },
  title: { before: "\x1b]0;first\x07\x1b[22t\x1b]2;second; 日本\x1b\\", after: "\x1b[23t" },
  "a split escape sequence": { before: "a", unfinished: "\x1b[3", after: "1mred" },
  "a split title": { before: "a", unfinished: "\x1b]0;half", after: " and half\x07b" },
  "a split character": { before: "a", unfinished: Buffer.of(0xe6, 0x97), after: Buffer.of(0xa5) },
  "an unfinished synchronized update": { before: "\x1b[?2026hhalf", after: " drawn\x1b[?2026l" },
  "reflow to fewer columns": { before: lines(6) + PARAGRAPH, resize: [13, 6], after: "x" },
  "reflow to more columns": { before: lines(6) + PARAGRAPH, resize: [45, 6], after: "x" },
  "a resize on the alternate screen": { before: `${lines(9)}$ \x1b[?1049h\x1b[Hfull`, resize: [30, 4], after: "\x1b[?1049lx" },
  "fewer rows": { before: lines(9), resize: [20, 3], after: "x" },
  "more rows": { before: lines(9), resize: [20, 8], after: "x" },
};

for (const [name, scenario] of Object.entries(CASES)) {
  test(name, () => assertRestored(scenario));
}

test("restored lines reflow in the viewer", async () => {
  const terminals = await assertRestored({ before: lines(6) + PARAGRAPH });
  const [late, direct] = terminals.map((emulator) => {
    emulator.terminal.resize(50, 6);
    return emulator.state();
  });
  assert.deepEqual(late, direct);
});
