// Recordings of real programs, each with a viewer attaching at many points on the way.

import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { assertRestored } from "./compare.js";

const POINTS = 20;
const folder = new URL("recordings/", import.meta.url);

for (const name of readdirSync(folder)) {
  const recording = readFileSync(new URL(name, folder));
  for (let point = 1; point <= POINTS; point++) {
    const cut = Math.floor((recording.length * point) / POINTS);
    // The attach comes two bytes into an escape sequence.
    const start = recording.lastIndexOf("\x1b[", cut);
    test(`${name} at byte ${start}`, () =>
      assertRestored({
        cols: 80,
        rows: 24,
        before: recording.subarray(0, Math.max(start, 0)),
        unfinished: recording.subarray(Math.max(start, 0), start + 2),
        after: recording.subarray(start + 2),
      }));
  }
}
