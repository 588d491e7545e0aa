import { CheckCheck, Clock, SendHorizontal } from "lucide-react";
import { api, dataOf, withId } from "../api/client";
import type { Message } from "../api/types";
import { useTextDraft } from "../state/kept";
import { useLive } from "../state/live";
import { useResource } from "../state/useResource";
import { useSubmit } from "../state/useSubmit";
import { Button } from "../ui/Button";
import { TextArea } from "../ui/Fields";
import { FailureNotice } from "../ui/Notice";
import { Ago } from "../ui/Status";

const MESSAGES = "/api/channels/{id}/messages";
const MAX_SHOWN = 100;

export function MessageBox({ terminalId }: { terminalId: string }) {
  const terminal = useLive((live) => live.terminals.get(terminalId));
  // A later terminal may take the same id.
  const [content, setContent] = useTextDraft(`message:${terminalId}:${terminal?.createdAt}`);
  const { submit, isBusy, failure } = useSubmit(async () => {
    if (!content.trim()) return;
    await api.POST(MESSAGES, { ...withId(terminalId), body: { content } });
    setContent("");
  });
  return (
    <form className="message-box" onSubmit={submit}>
      <TextArea
        aria-label={`Message to ${terminalId}`}
        placeholder="Send a message"
        readOnly={isBusy}
        value={content}
        onChange={setContent}
        onEnter={submit}
      />
      <Button type="submit" kind="plain" icon={SendHorizontal} label="Send" isBusy={isBusy} />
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
