import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";
import { expect } from "@playwright/test";
import type { Run } from "../../src/api/types";

const BINARY = resolve(
  process.env.OCTODECK_BIN ?? join(import.meta.dirname, "../../../target/debug/octodeck"),
);
const REAL_AGENTS = ["claude", "codex", "opencode", "gemini", "octodeck"];

export type Files = Record<string, string>;

/** Every program on this machine's PATH but the coding agents, which a test must never start. */
function linkPrograms(bin: string) {
  const taken = new Set(REAL_AGENTS);
  for (const dir of (process.env.PATH ?? "").split(delimiter).filter((path) => fs.existsSync(path))) {
    for (const name of fs.readdirSync(dir).filter((one) => !taken.has(one))) {
      fs.symlinkSync(name === "node" ? process.execPath : resolve(dir, name), join(bin, name));
      taken.add(name);
    }
  }
}

/** A throwaway home and project, and the real daemon on it. */
export class Sandbox {
  readonly token: string;
  private readonly home: string;
  readonly root: string;
  private readonly bin: string;
  private readonly env: NodeJS.ProcessEnv;
  private daemon?: ChildProcess;
  url = "";

  /** With a `neighbour`, it is a second project of the same user, with a token of its own. */
  constructor(neighbour?: Sandbox) {
    this.token = neighbour ? "another-token-for-tests" : "a-token/for+tests?";
    this.home = neighbour?.home ?? fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "octodeck-deck-")));
    this.root = join(this.home, neighbour ? "atlas" : "field-guide");
    this.bin = join(this.home, "bin");
    this.env = {
      HOME: this.home,
      PATH: this.bin,
      SHELL: "/bin/sh",
      LANG: "C.UTF-8",
      GIT_CONFIG_NOSYSTEM: "1",
      OCTODECK_TOKEN: this.token,
    };
    if (neighbour) return;
    fs.mkdirSync(this.bin);
    linkPrograms(this.bin);
    fs.writeFileSync(join(this.home, ".gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n");
  }

  /** Puts a script where the daemon looks for Claude Code. It drives the same hooks and tools. */
  installStandInAgent() {
    const script = join(import.meta.dirname, "stand-in-agent.mjs");
    fs.writeFileSync(join(this.bin, "claude"), `#!/bin/sh\nexec node '${script}' "$@"\n`, { mode: 0o755 });
  }

  startDemo() {
    return this.serve(this.home, "demo", "--dir", this.root, "--port", "0");
  }

  /** Commits these files as a new repository, and serves it. */
  start(files: Files) {
    for (const [path, text] of Object.entries({ "README.md": "# Field guide\n", ...files }))
      this.write(path, text);
    this.git("init", "--quiet", "--initial-branch=main");
    this.git("add", "--all");
    this.git("commit", "--quiet", "--message=Start");
    return this.serve(this.root, "serve", "--port", "0");
  }

  restart() {
    return this.serve(this.root, "serve", "--port", new URL(this.url).port);
  }

  private async serve(cwd: string, ...args: string[]) {
    const daemon = spawn(BINARY, [...args, "--no-open"], {
      cwd,
      env: this.env,
      stdio: ["ignore", "pipe", "pipe"],
    });
    this.daemon = daemon;
    this.url = await new Promise((found, failed) => {
      let printed = "";
      const read = (chunk: Buffer) => {
        printed += chunk;
        const address = /http:\/\/127\.0\.0\.1:\d+(?=\/)/.exec(printed);
        if (address) found(address[0]);
      };
      daemon.stdout.on("data", read);
      daemon.stderr.on("data", read);
      daemon.on("error", failed).on("exit", () => failed(new Error(`The daemon ended:\n${printed}`)));
    });
  }

  async crash() {
    const { daemon } = this;
    this.daemon = undefined;
    if (daemon?.kill("SIGKILL")) await once(daemon, "exit");
  }

  /** Ends whichever daemon serves it, and its terminals. */
  stop() {
    execFileSync(BINARY, ["shutdown", "--all"], {
      cwd: this.root,
      env: { ...this.env, OCTODECK_TOKEN: undefined },
    });
  }

  async remove() {
    if (this.url) {
      // Only a daemon can stop the terminals.
      if (!this.daemon) await this.serve(this.root, "serve", "--port", "0");
      await this.request("POST", "/api/shutdown", { all: true });
    }
    await this.crash();
    fs.rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  async request<T>(method: string, path: string, body?: object): Promise<T> {
    const headers = { Authorization: `Bearer ${this.token}` };
    const response = await fetch(this.url + path, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${text}`);
    return text ? JSON.parse(text) : (undefined as T);
  }

  solve(tentacleId: string, itemIndex: number, options: object = {}) {
    const body = { itemIndex, workspaceMode: "worktree", ...options };
    return this.request<{ runId: string }>("POST", `/api/deck/tentacles/${tentacleId}/todo/solve`, body);
  }

  /** Resolves once the run is in that state. */
  async runIn(state: Run["state"], runId: string): Promise<Run> {
    const read = () => this.request<Run>("GET", `/api/runs/${runId}`);
    await expect.poll(async () => (await read()).state).toBe(state);
    return read();
  }

  git(...args: string[]) {
    return execFileSync("git", args, { cwd: this.root, env: this.env, encoding: "utf8" }).trim();
  }

  read(path: string) {
    return fs.readFileSync(join(this.root, path), "utf8");
  }

  has(path: string) {
    return fs.existsSync(join(this.root, path));
  }

  /** Saves as editors do, by renaming a finished file into place. */
  write(path: string, text: string) {
    const [file, draft] = [join(this.root, path), join(this.home, "draft")];
    fs.mkdirSync(dirname(file), { recursive: true });
    fs.writeFileSync(draft, text);
    fs.renameSync(draft, file);
  }
}
