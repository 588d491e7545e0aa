import { CheckCheck, Clock, SendHorizontal } from "lucide-react";
import { api, dataOf, withId } from "../api/client";
import type { Message, Terminal } from "../api/types";
import { plural } from "../model/format";
import { hasEnded, runOf } from "../model/status";
import { resume } from "../review/feedbackDialogs";
import { useTextDraft } from "../state/kept";
import { useLive } from "../state/live";
import { useResource } from "../state/useResource";
import { useSubmit } from "../state/useSubmit";
import { Button } from "../ui/Button";
import { TextArea } from "../ui/Fields";
import { FailureNotice, Sentence } from "../ui/Notice";
import { Ago } from "../ui/Status";

const MESSAGES = "/api/channels/{id}/messages";
const MAX_SHOWN = 100;

function fateOf(terminal: Terminal, resumes: boolean): string | undefined {
  const { undelivered, agentProvider } = terminal;
  const waiting = undelivered > 0 ? `${plural(undelivered, "message")} not delivered yet. ` : "";
  if (resumes) return `${waiting}The worker has ended. Your answer resumes it.`;
  if (hasEnded(terminal)) return `${waiting}It has ended, so nothing reads a message now.`;
  if (agentProvider === "shell") return `${waiting}A shell reads messages with \`octodeck inbox\`.`;
  return waiting && `${waiting}A message waits until the agent can take it.`;
}

export function MessageBox({ terminalId }: { terminalId: string }) {
  const terminal = useLive((live) => live.terminals.get(terminalId));
  const run = useLive((live) => terminal && runOf(live, terminal));
  const resumed = terminal && hasEnded(terminal) && run?.actions.includes("resume") ? run : undefined;
  const fate = terminal && fateOf(terminal, resumed !== undefined);
  // A later terminal may take the same id.
  const [content, setContent] = useTextDraft(`message:${terminalId}:${terminal?.createdAt}`);
  const { submit, isBusy, failure } = useSubmit(async () => {
    if (!content.trim()) return;
    if (resumed) await resume(resumed.runId, content);
    else await api.POST(MESSAGES, { ...withId(terminalId), body: { content } });
    setContent("");
  });
  return (
    <form className="message-box" onSubmit={submit}>
      <TextArea
        aria-label={`Message to ${terminalId}`}
        placeholder={resumed ? "Answer and resume" : "Send a message"}
        readOnly={isBusy}
        value={content}
        onChange={setContent}
        onEnter={submit}
      />
      <Button type="submit" kind="plain" icon={SendHorizontal} label="Send" isBusy={isBusy} />
      {fate && (
        <small role="status">
          <Sentence text={fate} />
        </small>
      )}
      <FailureNotice failure={failure} />
    </form>
  );
}

function Bubble({ message: { fromTerminalId, content, timestamp, delivered } }: { message: Message }) {
  return (
    <li className="message">
      <div className="meta">
        <strong className="clip">{fromTerminalId || "You"}</strong>
        <Ago at={timestamp} />
      </div>
      <p>{content}</p>
      <small className={delivered ? "done" : undefined}>
        {delivered ? <CheckCheck /> : <Clock />} {delivered ? "Delivered" : "Not delivered yet"}
      </small>
    </li>
  );
}

export function Messages({ terminalId }: { terminalId: string }) {
  const revision = useLive((live) => live.revisions.get(terminalId));
  const { value, failure } = useResource(
    terminalId,
    () => dataOf(api.GET(MESSAGES, withId(terminalId))),
    revision,
  );
  if (!value) return <FailureNotice failure={failure} />;
  if (value.messages.length === 0) return null;
  return (
    <ol className="messages">
      {value.messages
        .slice(-MAX_SHOWN)
        .reverse()
        .map((message) => (
          <Bubble key={message.messageId} message={message} />
        ))}
    </ol>
  );
}
