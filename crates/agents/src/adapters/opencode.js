// Octodeck's plugin for OpenCode. The adapter puts `const launch = {...}` above this.
// It passes events to `octodeck hook opencode`, adds the live list to each model call, and prompts
// the session with waiting messages.
import { execFile } from "node:child_process";

/** Runs the hook command. Resolves with its output and never rejects. */
function run(flags, input) {
  return new Promise((resolve) => {
    const child = execFile(launch.exe, ["hook", "opencode", ...flags], (_error, stdout, stderr) =>
      resolve({ stdout, stderr }),
    );
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(input));
  });
}

let last = Promise.resolve();

/** Events are passed on one at a time, in order. */
function tell(event, fields = {}) {
  last = last.then(() => run([], { event, ...fields }));
  return last;
}

/** The last matching rule wins, so our defaults go before the user's rules and our own commands after. */
function withPermissions(own = {}) {
  const patterns = (rule) => (typeof rule === "string" ? { "*": rule } : { ...rule });
  const rules = patterns(own);
  for (const tool of "*" in rules ? [] : launch.asks) {
    rules[tool] = { "*": "ask", ...patterns(rules[tool]) };
  }
  for (const [tool, allowed] of Object.entries(launch.allowed)) {
    rules[tool] = { ...patterns(rules[tool]), ...Object.fromEntries(allowed.map((p) => [p, "allow"])) };
  }
  return rules;
}

export const Octodeck = async ({ client }) => {
  // An OpenCode that the agent starts inherits this plugin, and must not speak for the terminal.
  const owner = (process.env.OCTODECK_OPENCODE_PID ??= String(process.pid));
  if (owner !== String(process.pid)) return {};

  const subagents = new Set();
  const dialogs = new Set();
  let session = launch.session;
  let mode;
  let status;
  let isCarrying = false;

  async function carryMail() {
    if (isCarrying) return;
    isCarrying = true;
    for (;;) {
      const { stderr } = await run(["--wait"], {});
      if (!stderr.startsWith("Message from ")) break;
      const body = { agent: mode, parts: [{ type: "text", text: stderr }] };
      // One that fails gets no receipt, and is offered again.
      await client.session.promptAsync({ path: { id: session }, body }).catch(() => {});
    }
    isCarrying = false;
  }

  function onEvent({ type, properties: details }) {
    const isMain = !subagents.has(details?.sessionID);
    const info = details?.info;
    if (type === "session.created" && info.parentID) {
      subagents.add(info.id);
    } else if (type === "session.status" && isMain) {
      const now = details.status.type === "idle" ? "idle" : "busy";
      if (now === "idle") dialogs.clear();
      if (now !== status && dialogs.size === 0) tell(now);
      status = now;
    } else if (type === "permission.asked") {
      dialogs.add(details.id);
      const text = details.metadata?.command ?? details.patterns?.join(", ");
      tell("permission", { tool: details.permission, text });
    } else if (type === "question.asked") {
      dialogs.add(details.id);
      tell("question", { text: details.questions?.[0]?.question });
    } else if (dialogs.delete(details?.requestID)) {
      if (dialogs.size === 0) tell("busy");
    } else if (type === "session.error" && isMain && details.error?.name !== "MessageAbortedError") {
      tell("error", { text: details.error?.data?.message, status: details.error?.data?.statusCode });
    } else if (type === "todo.updated" && isMain) {
      tell("todos", { todos: details.todos });
    } else if (type === "message.updated" && info.role === "assistant" && info.time.completed) {
      tell("reply", { session: info.sessionID, id: info.id, tokens: info.tokens, cost: info.cost });
    }
  }

  // OpenCode loads plugins again when its settings change; only the first load is a start.
  if (!launch.hasStarted) {
    launch.hasStarted = true;
    tell("ready");
    if (session) carryMail();
  }

  return {
    config: async (config) => {
      config.permission = withPermissions(config.permission);
    },
    event: async ({ event }) => onEvent(event),
    "chat.message": async ({ sessionID, agent }, { parts }) => {
      if (subagents.has(sessionID)) return;
      [session, mode] = [sessionID, agent ?? mode];
      await tell("prompt", { session, text: parts.map((part) => part.text ?? "").join("\n") });
      carryMail();
    },
    // What is pushed here goes into this one request, and not into the history.
    "experimental.chat.messages.transform": async (_input, { messages }) => {
      const asked = messages.findLast((message) => message.info.role === "user")?.info;
      if (!asked || subagents.has(asked.sessionID)) return;
      const text = JSON.parse((await tell("model-call")).stdout || "{}").block;
      if (!text) return;
      const id = "msg_current_todos";
      const part = { id: "prt_current_todos", messageID: id, sessionID: asked.sessionID, type: "text", text };
      messages.push({ info: { ...asked, id }, parts: [{ ...part, synthetic: true }] });
    },
  };
};
