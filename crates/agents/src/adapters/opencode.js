// Octodeck's plugin for OpenCode. The adapter puts `const launch = {...}` above this.
// It passes events to `octodeck hook opencode`, adds the live list to each model call, prompts the
// session with waiting messages, and passes on the answers to requests for permission.
import { execFile } from "node:child_process";

/** Runs the hook command. Resolves with its output once it has ended, and never rejects. */
function run(flags, input, signal) {
  return new Promise((resolve) => {
    const child = execFile(launch.exe, ["hook", "opencode", ...flags], (_error, stdout, stderr) =>
      resolve({ stdout, stderr }),
    );
    signal?.addEventListener("abort", () => child.kill());
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify(input));
  });
}

const replyOf = ({ stdout }) => JSON.parse(stdout || "{}");

let last = Promise.resolve();

/** Events are passed on one at a time, in order. */
function tell(event, fields = {}) {
  last = last.then(() => run([], { event, ...fields }));
  return last;
}

/** The last matching rule wins, so our defaults go before the user's rules and our own tools after. */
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

/** What a request would do, as the `tool_input` of a hook. Some tools tell only their name in it. */
function inputOf({ permission, patterns, metadata = {} }, args = {}) {
  if (permission === "bash") {
    return { command: metadata.command ?? patterns.join("\n"), workdir: args.workdir };
  }
  if (permission === "edit") {
    const diff = metadata.diff?.replace(/^Index: .*\n=+\n--- .*\n\+\+\+ .*\n/, "");
    const moves = (metadata.files ?? []).flatMap((file) => file.movePath ?? []);
    return { file_path: metadata.filepath, diff, moves_to: moves.join(", ") || undefined };
  }
  const named = patterns.filter((pattern) => pattern !== "*");
  return { ...metadata, ...args, patterns: named.length ? named.join(", ") : undefined };
}

/** The open requests for permission. Each has a hook of its own, which waits for the answer. */
function openRequests(client, onManyDenied) {
  const open = new Map();
  const ofSession = (session) => [...open.values()].filter((request) => request.session === session);
  // The client that plugins are given has no method for this route, the only one that takes a reason.
  const reply = (id, body) => client._client.post({ url: `/permission/${id}/reply`, body });

  /** A rejection takes the session's other requests with it, so it waits until they are answered too. */
  function passOnDenials(session) {
    const requests = ofSession(session);
    if (requests.length === 0 || !requests.every((request) => request.denial)) return;
    for (const { id } of requests) open.delete(id);
    const named = requests.map(({ subject, denial }) => `${subject}: ${denial}`).join("\n");
    // The others end the turn, as a rejection with no reason does.
    if (requests.length > 1) onManyDenied(session, named);
    reply(requests[0].id, { reply: "reject", message: requests.length > 1 ? named : requests[0].denial });
  }

  async function decide(request, tool_name, tool_input) {
    const isOwn = tool_name === "bash" && replyOf(await tell("command", { text: tool_input.command })).isOwn;
    if (isOwn) return { behavior: "allow" };
    const { signal } = request.hook;
    if (signal.aborted) return undefined;
    const output = await run(["--ask"], { event: "permission", tool_name, tool_input }, signal);
    return replyOf(output).hookSpecificOutput?.decision;
  }

  async function ask(details, args) {
    const { id, sessionID: session, permission } = details;
    const input = inputOf(details, args);
    const subject = input.command ?? input.file_path ?? permission;
    const request = { id, session, subject, hook: new AbortController() };
    open.set(id, request);
    const decision = await decide(request, permission, input);
    if (decision?.behavior === "allow") await reply(id, { reply: "once" });
    if (decision?.behavior === "deny") request.denial = decision.message;
    else open.delete(id);
    // Any hook notices that this one has gone.
    if (!decision) tell("withdrawn");
    passOnDenials(session);
  }

  function withdraw(id) {
    open.get(id)?.hook.abort();
    open.delete(id);
  }

  return { ask, withdraw, withdrawAll: (session) => ofSession(session).forEach(({ id }) => withdraw(id)) };
}

export const Octodeck = async ({ client }) => {
  // An OpenCode that the agent starts inherits this plugin, and must not speak for the terminal.
  const owner = (process.env.OCTODECK_OPENCODE_PID ??= String(process.pid));
  if (owner !== String(process.pid)) return {};

  const subagents = new Set();
  const questions = new Set();
  /** The sessions that wait to call the model again. */
  const retrying = new Set();
  /** The arguments of the tool calls under way, by id. */
  const calls = new Map();
  let denials;
  const requests = openRequests(client, (deniedIn, text) => {
    if (deniedIn === session) denials = text;
  });
  let session = launch.session;
  let mode;
  let status;
  let isCarrying = false;

  function prompt(text) {
    const body = { agent: mode, parts: [{ type: "text", text }] };
    return client.session.promptAsync({ path: { id: session }, body }).catch(() => {});
  }

  function onStatus(now) {
    if (now === "idle") {
      questions.clear();
      if (denials) prompt(`Go on without these calls.\n${denials}`);
      denials = undefined;
    }
    if (now !== status && questions.size === 0) tell(now);
    status = now;
  }

  function onRetry(id, { type, message, next }) {
    if (type === "retry") {
      retrying.add(id);
      tell("retry", { text: message, next });
    } else if (retrying.delete(id) && retrying.size === 0) {
      tell("retried");
    }
  }

  async function carryMail() {
    if (isCarrying) return;
    isCarrying = true;
    for (;;) {
      const { stderr } = await run(["--wait"], {});
      if (!stderr.startsWith("Message from ")) break;
      // One that fails gets no receipt, and is offered again.
      await prompt(stderr);
    }
    isCarrying = false;
  }

  function onEvent({ type, properties: details }) {
    const isMain = !subagents.has(details?.sessionID);
    const info = details?.info;
    if (type === "session.created" && info.parentID) {
      subagents.add(info.id);
    } else if (type === "session.status") {
      const now = details.status.type === "idle" ? "idle" : "busy";
      // An interrupted turn drops its requests without a word.
      if (now === "idle") requests.withdrawAll(details.sessionID);
      if (isMain) onStatus(now);
      onRetry(details.sessionID, details.status);
    } else if (type === "permission.asked") {
      requests.ask(details, calls.get(details.tool?.callID));
    } else if (type === "permission.replied") {
      requests.withdraw(details.requestID);
    } else if (type === "message.part.updated" && /completed|error/.test(details.part.state?.status)) {
      calls.delete(details.part.callID);
    } else if (type === "question.asked") {
      questions.add(details.id);
      tell("question", { questions: details.questions });
    } else if (questions.delete(details?.requestID)) {
      if (questions.size === 0) tell("busy");
    } else if (type === "session.error" && isMain && details.error?.name !== "MessageAbortedError") {
      const { message, statusCode, responseHeaders } = details.error?.data ?? {};
      tell("error", { text: message, status: statusCode, retryAfter: responseHeaders?.["retry-after"] });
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
    "tool.execute.before": async ({ callID }, { args }) => {
      calls.set(callID, args);
    },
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
      const text = replyOf(await tell("model-call")).block;
      if (!text) return;
      const id = "msg_current_todos";
      const part = { id: "prt_current_todos", messageID: id, sessionID: asked.sessionID, type: "text", text };
      messages.push({ info: { ...asked, id }, parts: [{ ...part, synthetic: true }] });
    },
  };
};
