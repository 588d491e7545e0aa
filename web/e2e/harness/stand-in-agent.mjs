// Plays a coding agent through Octodeck's real hooks and tools. The first word of its item picks the part.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

const { OCTODECK_TODO_TEXT: item = "", OCTODECK_TERMINAL_DIR: folder } = process.env;
const transcript = join(process.env.HOME, `transcript-${process.pid}.jsonl`);
const say = (text) => process.stdout.write(`${text}\r\n`);
const report = (status, summary) => execFileSync("octodeck", ["report", status, summary]);

const eventOf = (name, fields) =>
  JSON.stringify({ hook_event_name: name, session_id: "session", transcript_path: transcript, ...fields });
const hook = (name, fields) =>
  execFileSync("octodeck", ["hook", "claude-code"], { input: eventOf(name, fields) });

async function writePlan(content) {
  const server = spawn("octodeck", ["mcp", folder], { stdio: ["pipe", "pipe", "inherit"] });
  const answers = createInterface({ input: server.stdout });
  const send = (message) => server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  const clientInfo = { name: "stand-in", version: "1" };
  send({
    id: 1,
    method: "initialize",
    params: { protocolVersion: "2025-06-18", capabilities: {}, clientInfo },
  });
  await once(answers, "line");
  send({ method: "notifications/initialized" });
  send({ id: 2, method: "tools/call", params: { name: "todo__write", arguments: { content } } });
  await once(answers, "line");
  server.stdin.end();
}

async function nextKeys() {
  process.stdin.setRawMode(true).resume();
  const [keys] = await once(process.stdin, "data");
  return keys.toString();
}

/** Ends the turn, and begins the next with the message that wakes it. */
async function nextMessage() {
  hook("Stop");
  const waiter = spawn("octodeck", ["hook", "claude-code", "--wait"]);
  waiter.stdin.end(eventOf("Stop"));
  let prompt = "";
  waiter.stderr.on("data", (chunk) => {
    prompt += chunk;
  });
  await once(waiter, "close");
  hook("UserPromptSubmit", { prompt });
  say(`\x1b[36m>\x1b[0m ${prompt.replaceAll("\n", "\r\n")}`);
  return prompt;
}

/** Asks to run a command, and says what was decided. */
async function ask(command) {
  say(`\x1b[33mRun this command?\x1b[0m ${command.slice(0, 100)}`);
  const asker = spawn("octodeck", ["hook", "claude-code", "--ask"]);
  asker.stdin.end(eventOf("PermissionRequest", { tool_name: "Bash", tool_input: { command } }));
  const [reply] = await once(asker.stdout, "data");
  const { behavior, message = "" } = JSON.parse(reply).hookSpecificOutput.decision;
  say(`${command}: ${behavior}. ${message}`);
}

const parts = {
  // A coordinator has no item. This one ends its turn without starting a worker.
  "": () => hook("Stop"),
  async Deploy() {
    await ask(
      `npm run deploy -- --stage preview${item.includes("everywhere") ? " --region".repeat(3000) : ""}`,
    );
  },
  async Tidy() {
    await Promise.all([ask("rm victim.txt"), ask("touch harmless.txt")]);
    await ask("rm -r src");
  },
  async Choose() {
    const question = "Should sizes be in centimetres or inches? (c/i)";
    say(question);
    hook("PreToolUse", { tool_name: "AskUserQuestion", tool_input: { questions: [{ question }] } });
    say(`You chose ${await nextKeys()}.`);
    hook("PostToolBatch");
  },
  async Import() {
    report("blocked", "The survey's archive needs a password that I do not have.");
    await nextMessage();
  },
  async Write() {
    writeFileSync(
      "sizes.js",
      'export const unit = "cm";\n\nexport function label(size) {\n  return size + unit;\n}\n',
    );
    report("done", "Added `label()` in **sizes.js**, which formats a mantle length with its unit.");
    writeFileSync("feedback.txt", await nextMessage());
    report("done", "Took the feedback.");
    hook("Stop");
  },
};

hook("SessionStart", { source: "startup" });
hook("UserPromptSubmit", { prompt: process.argv.at(-1) });
const usage = { input_tokens: 18_400, output_tokens: 2100, cache_read_input_tokens: 96_000 };
appendFileSync(transcript, `${JSON.stringify({ type: "assistant", message: { id: "reply", usage } })}\n`);
say(
  `\x1b[1;35mStand-in agent\x1b[0m\r\n\r\n\x1b[36m>\x1b[0m ${item || process.argv.at(-1).slice(0, 200)}\r\n`,
);
await writePlan("- [x] Read the context\n- [~] Make the change\n- [ ] Run the tests\n");
say("\x1b[32m✓\x1b[0m Read the context");
await parts[item.split(" ")[0]]?.();
process.stdin.resume();
