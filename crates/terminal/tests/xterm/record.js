// Records real programs into recordings/. Run it in place of the tests: `scripts/suites/screen --record`.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { Holder } from "./holder.js";

const [recordings] = process.argv.slice(2);
const sample = Array.from(
  { length: 90 },
  (_, n) => `def step_${n}(text):  # ─日本語 ${"and so on ".repeat(n % 9)}\n\treturn f"{text} é {${n}}"\n`,
).join("");

const SESSIONS = {
  vim: {
    command: `vim -u NONE -i NONE -n -N -c 'syntax on' -c 'set number ruler mouse=a ttymouse=sgr' sample.py`,
    keys: ["\x06", "5\x05", "3\x19", ":split\r", "/step_7\r", "onew = '語'\x1b", "Vjj", "d", ":vsplit\r", "G", ":qa!\r"],
  },
  less: { command: "less sample.py", keys: [" ", "jjj", "kk", "/step_4\r", "n", "G", "b", "g", "q"] },
  top: { command: "top -d 0.2 -p $$", keys: ["z", "1", "m", "t", "h", "q", "q"] },
};

for (const [name, { command, keys }] of Object.entries(SESSIONS)) {
  const script = `read -r _; seq 30; ${command}; echo done; exec cat`;
  const holder = await Holder.start({ cols: 80, rows: 24, argv: ["sh", "-c", script], env: [["LC_ALL", "C.UTF-8"]] });
  writeFileSync(join(holder.dir, "sample.py"), sample);
  for (const key of ["\r", ...keys]) {
    holder.first.send("input", Buffer.from(key));
    // A person's pace, so that the program draws every step.
    await pause(700);
  }
  await holder.end();
  const output = holder.first.messages.filter(({ type }) => type === "output").map(({ payload }) => payload);
  writeFileSync(join(recordings, `${name}.ansi`), Buffer.concat(output));
}
