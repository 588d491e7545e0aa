import { X } from "lucide-react";
import { api, withId } from "../api/client";
import { openDialog } from "../state/dialog";
import { useTextDraft } from "../state/kept";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Field, TextArea } from "../ui/Fields";
import { feedbackOf, placeOf, useComments, written } from "./comments";

function RejectDialog({ runId }: { runId: string }) {
  const [remark, setRemark] = useTextDraft(`remark:${runId}`);
  const { comments, remove, clear } = useComments(runId);
  const feedback = feedbackOf(remark, comments);

  async function reject() {
    await api.POST("/api/runs/{id}/reject", { ...withId(runId), body: { feedback } });
    setRemark("");
    clear();
  }

  return (
    <FormDialog
      title="Request changes"
      submitLabel="Send to the worker"
      canSubmit={feedback !== ""}
      onSubmit={reject}
    >
      <Field label="What should change?" hint="The worker goes on from where it is. This spends no attempt.">
        {(control) => <TextArea {...control} data-autofocus rows={4} value={remark} onChange={setRemark} />}
      </Field>
      {written(comments).map((comment) => (
        <div key={`${placeOf(comment)} ${comment.code}`} className="quoted sent-comment">
          <div>
            <code>{placeOf(comment)}</code>
            <p>{comment.text}</p>
          </div>
          <Button icon={X} label={`Drop the comment on ${placeOf(comment)}`} action={() => remove(comment)} />
        </div>
      ))}
    </FormDialog>
  );
}

export const openReject = (runId: string) => openDialog(<RejectDialog runId={runId} />);
