// The two ways to send a person's words to a worker. Both take the unsent comments along.
import { X } from "lucide-react";
import { useState } from "react";
import { api, withId } from "../api/client";
import type { Run } from "../api/types";
import { agentChoices } from "../launch/agents";
import { openDialog } from "../state/dialog";
import { useLive } from "../state/live";
import { useTentacle } from "../state/useTentacles";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field, Select, TextArea } from "../ui/Fields";
import { InlineMarkdown, Markdown } from "../ui/Markdown";
import { placeOf, useComments } from "./comments";

function Comment({ place, text, drop }: { place: string; text: string; drop: () => void }) {
  return (
    <div className="quoted unsent-comment">
      <div>
        <code>{place}</code>
        <p>{text}</p>
      </div>
      <Button icon={X} label={`Drop the comment on ${place}`} action={drop} />
    </div>
  );
}

export function UnsentComments({ runId, hasRemark }: { runId: string; hasRemark?: boolean }) {
  const { remark, setRemark, written, remove } = useComments(runId);
  return (
    <>
      {hasRemark && remark.trim() && (
        <Comment place="the whole change" text={remark} drop={() => setRemark("")} />
      )}
      {written.map((comment) => (
        <Comment
          key={`${placeOf(comment)} ${comment.code}`}
          place={placeOf(comment)}
          text={comment.text}
          drop={() => remove(comment)}
        />
      ))}
    </>
  );
}

function Words({ runId, label, hint }: { runId: string; label: string; hint: string }) {
  const { remark, setRemark } = useComments(runId);
  return (
    <>
      <Field label={label} hint={hint}>
        {(control) => <TextArea {...control} data-autofocus rows={4} value={remark} onChange={setRemark} />}
      </Field>
      <UnsentComments runId={runId} />
    </>
  );
}

function RejectDialog({ runId }: { runId: string }) {
  const { feedback, clear } = useComments(runId);
  const reject = () =>
    api.POST("/api/runs/{id}/reject", { ...withId(runId), body: { feedback } }).then(clear);
  return (
    <FormDialog
      title="Request changes"
      submitLabel="Send to the worker"
      canSubmit={feedback !== ""}
      onSubmit={reject}
    >
      <Words
        runId={runId}
        label="What should change?"
        hint="The worker goes on from where it is. This spends no attempt."
      />
    </FormDialog>
  );
}

export const openReject = (runId: string) => openDialog(<RejectDialog runId={runId} />);

export const resume = (runId: string, advice: string, agentProvider?: string) =>
  api.POST("/api/runs/{id}/resume", {
    ...withId(runId),
    body: { advice: advice || undefined, agentProvider },
  });

function ResumeDialog({ run: { runId, tentacleId, itemId, itemText, agent } }: { run: Run }) {
  const project = useLive((live) => live.project);
  const [otherAgent, setOtherAgent] = useState<string>();
  const { feedback, clear } = useComments(runId);
  const item = useTentacle(tentacleId)?.todoItems.find(({ id }) => id === itemId);
  return (
    <FormDialog
      title="Resume the run"
      submitLabel="Resume"
      onSubmit={() => resume(runId, feedback, otherAgent).then(clear)}
    >
      <div className="quoted">
        <InlineMarkdown text={item?.text ?? itemText} />
        {item?.notes && <Markdown text={item.notes} />}
      </div>
      <Words
        runId={runId}
        label="Advice"
        hint="Optional. The worker gets it with the item as it reads now."
      />
      <Select
        label="Agent"
        hint="Another one gets the files, and a brief of what has happened."
        value={otherAgent ?? agent}
        onChange={setOtherAgent}
        options={agentChoices(project)}
      />
    </FormDialog>
  );
}

export const openResume = (run: Run) => openDialog(<ResumeDialog run={run} />);
