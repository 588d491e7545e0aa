// Random output, from fixed seeds. SCREEN_RUNS sets how many; a failure is shrunk before it is shown.

import { test } from "node:test";
import { assertRestored } from "./compare.js";

function generator(seed) {
  let state = Math.imul(seed, 0x9e3779b1) | 1;
  const below = (limit) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) % limit;
  };
  const pick = (choices) => choices[below(choices.length)];
  const text = () => "the quick brown fox jumps".slice(below(10)).slice(0, 1 + below(14));
  // Origin mode is left to its own case, since xterm.js 6.0 misplaces relative moves in it.
  const kinds = [
    text,
    text,
    text,
    () => pick(["\r\n", "\r\n", "\r", "\n", "\t", "\b", "\x1bM", "\x1bH", "e\u0301"]),
    () => pick(["\r\n\x1b[2K日本語🐙\r\n", "\x1b7", "\x1b8", "\x1b(0", "\x1b(B", "\x1b[4h", "\x1b[4l", "\x1b="]),
    () => `\x1b[${pick([0, 0, 1, 2, 3, 4, 7, 9, 22, 31, 39, 42, 49, 95, "38;5;99", "48;2;1;2;3"])}m`,
    () => `\x1b[${below(4)}${pick([..."ABCDEFGKLMPSTXZ@dg"])}`,
    () => pick(["\x1b[J", "\x1b[2J", "\x1b[D\x1b[1J"]),
    () => `\x1b[${below(6)};${below(12)}${pick([..."HHr"])}`,
    () => `\x1b[?${pick([1, 7, 25, 1000, 1002, 1004, 1006, 1049, 2004])}${pick([..."hl"])}`,
  ];
  return (count) => Array.from({ length: count }, () => pick(kinds)());
}

// One line of scrollback comes first, as xterm.js remembers whether a row continues one that no longer exists.
const check = ({ before, after }) => assertRestored({ cols: 10, rows: 5, before: `\n\n\n\n\n\x1b[H${before.join("")}`, after: after.join("") });

async function shrink(failing) {
  let smallest = failing;
  for (const part of ["after", "before", "before"]) {
    for (let index = smallest[part].length - 1; index >= 0; index--) {
      const smaller = { ...smallest, [part]: smallest[part].toSpliced(index, 1) };
      await check(smaller).catch(() => {
        smallest = smaller;
      });
    }
  }
  return smallest;
}

for (let seed = 1; seed <= Number(process.env.SCREEN_RUNS ?? 300); seed++) {
  test(`seed ${seed}`, async (context) => {
    const pieces = generator(seed);
    const scenario = { before: pieces(40), after: pieces(8) };
    await check(scenario).catch(async (error) => {
      const smallest = await shrink(scenario);
      context.diagnostic(`smallest: ${JSON.stringify(smallest)}`);
      await check(smallest);
      throw error;
    });
  });
}
