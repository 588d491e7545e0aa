// A real holder and its viewers, through a second implementation of the holder protocol.

import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { open } from "node:fs/promises";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";

const SEND = { hello: 0, watch: 1, input: 3, resize: 4, stop: 7 };
const RECEIVE = { 1: "size", 2: "snapshot", 3: "output" };
/** A sequence that no terminal acts on. Seeing it tells that the holder has read all before it. */
const MARKER = "\x1b]7777;\x07";

export class Viewer {
  /** Every `{type, payload}` so far. */
  messages = [];
  #socket;

  constructor(dir) {
    this.#socket = connect(join(dir, "holder.sock"));
    let unread = Buffer.alloc(0);
    this.#socket.on("data", (bytes) => {
      unread = Buffer.concat([unread, bytes]);
      while (unread.length >= 5 && unread.length >= 5 + unread.readUInt32BE(1)) {
        const end = 5 + unread.readUInt32BE(1);
        if (RECEIVE[unread[0]]) this.messages.push({ type: RECEIVE[unread[0]], payload: unread.subarray(5, end) });
        unread = unread.subarray(end);
      }
    });
    this.send("hello", Buffer.from("octodeck\0\x01"));
    this.send("watch", Buffer.of(0));
  }

  send(type, payload) {
    const header = Buffer.of(SEND[type], 0, 0, 0, 0);
    header.writeUInt32BE(payload.length, 1);
    this.#socket.write(Buffer.concat([header, payload]));
  }

  /** Does `action`, then waits for a message that `isWanted`. */
  async expect(isWanted, action = () => {}) {
    const seen = this.messages.length;
    await action();
    while (!this.messages.slice(seen).some(isWanted)) {
      await once(this.#socket, "data", { signal: AbortSignal.timeout(120_000) });
    }
  }

  closed() {
    return once(this.#socket, "close");
  }
}

export class Holder {
  dir = mkdtempSync(join(tmpdir(), "screen-"));
  #viewers = [];
  #pipe;

  /** Without `argv`, the program prints whatever is given to `print`. */
  static async start({ cols, rows, argv, cwd, env = [] }) {
    const holder = new Holder();
    const pipe = join(holder.dir, "pipe");
    if (!argv) execFileSync("mkfifo", [pipe]);
    const program = argv ?? ["sh", "-c", "stty raw -echo; exec cat pipe"];
    const spec = { argv: program, cwd: cwd ?? holder.dir, env, env_remove: [], cols, rows };
    const started = spawnSync(process.env.OCTODECK_BIN, ["hold", holder.dir], { input: `${JSON.stringify(spec)}\n` });
    if (!String(started.stdout).includes("Started")) throw new Error(`no holder: ${started.error ?? started.output}`);
    holder.first = await holder.attach();
    if (!argv) holder.#pipe = await open(pipe, "w");
    return holder;
  }

  async attach() {
    const viewer = new Viewer(this.dir);
    this.#viewers.push(viewer);
    await viewer.expect(({ type }) => type === "snapshot");
    return viewer;
  }

  /** Prints `bytes` until every viewer has them, and then `unfinished`, the start of a sequence. */
  async print(bytes, unfinished = "") {
    const arrivals = this.#viewers.map((viewer) => viewer.expect(({ payload }) => payload.includes(MARKER)));
    await this.#pipe.writeFile(Buffer.concat([bytes, MARKER, unfinished].map((part) => Buffer.from(part))));
    await Promise.all(arrivals);
  }

  resize(cols, rows) {
    const size = Buffer.of(cols >> 8, cols & 255, rows >> 8, rows & 255);
    return this.first.expect(
      ({ type }) => type === "size",
      () => this.first.send("resize", size),
    );
  }

  async end() {
    const closings = this.#viewers.map((viewer) => viewer.closed());
    this.first.send("stop", Buffer.of(1));
    await Promise.all(closings);
    await this.#pipe?.close();
    rmSync(this.dir, { recursive: true });
  }
}
