// An open plan: its planner at work, and then its draft to edit, send back or approve.
import { Check, Pencil, Send, Trash2 } from "lucide-react";
import { api, dataOf, withId } from "../api/client";
import type { Plan, Terminal } from "../api/types";
import { Order } from "../launch/Order";
import { links } from "../model/route";
import { navigate } from "../state/address";
import { closeDialog } from "../state/dialog";
import { useDraft, useTextDraft } from "../state/kept";
import { caughtUp, useLive } from "../state/live";
import { useResource } from "../state/useResource";
import { useActions } from "../state/useSubmit";
import { LazyScreen } from "../terminals/screens";
import { Button } from "../ui/Button";
import { DialogHeader, Modal } from "../ui/Dialog";
import { Field, TextArea } from "../ui/Fields";
import { FailureNotice, Notice, Warnings } from "../ui/Notice";

/** A person's version of the draft, until it is saved. */
interface Edit {
  todo: string;
  context: string;
  /** The version that it began as. */
  version: number;
}

const STATES = {
  drafting: "The planner is at work. You can close this: the plan comes to Needs you.",
  asking: "The planner waits for your answer.",
};

interface EditorProps {
  edit: Edit;
  readOnly: boolean;
  onChange: (edit: Edit) => void;
}

function DraftEditor({ edit, readOnly, onChange }: EditorProps) {
  return (
    <>
      <Field label="Items">
        {(control) => (
          <TextArea
            {...control}
            takesFocus
            rows={6}
            readOnly={readOnly}
            value={edit.todo}
            onChange={(todo) => onChange({ ...edit, todo })}
          />
        )}
      </Field>
      <Field label="Context">
        {(control) => (
          <TextArea
            {...control}
            rows={3}
            readOnly={readOnly}
            value={edit.context}
            onChange={(context) => onChange({ ...edit, context })}
          />
        )}
      </Field>
    </>
  );
}

function DraftText({ plan: { draft, target, order, problems, progress } }: { plan: Plan }) {
  if (!draft) return null;
  return (
    <>
      <h3>
        Draft {progress.version}, for <code>{target}</code>
      </h3>
      <pre className="quoted draft">{draft.todo.trim()}</pre>
      {draft.context.trim() && (
        <>
          <h3>
            For <code>CONTEXT.md</code>
          </h3>
          <pre className="quoted draft">{draft.context.trim()}</pre>
        </>
      )}
      <Warnings texts={problems} />
      <Order turns={order} />
    </>
  );
}

function OpenPlan({ planner }: { planner: Terminal }) {
  const { terminalId: planId, planning, createdAt } = planner;
  const id = withId(planId);
  const loaded = useResource(
    planId,
    () => dataOf(api.GET("/api/plans/{id}", id)),
    `${planning?.state} ${planning?.version}`,
  );
  const [edit, setEdit] = useDraft<Edit>(`plan-edit:${planId}:${createdAt}`);
  const [words, setWords] = useTextDraft(`plan-words:${planId}:${createdAt}`);
  // Behind a modal, a toast could not be read.
  const { handlerOf, isBusy, failure } = useActions();
  const plan = loaded.value;
  const { state = "drafting", version = 0, reason } = plan?.progress ?? {};
  const isPlannersTurn = state === "drafting" || state === "asking";

  const save = handlerOf(async () => {
    const body = { todo: edit?.todo ?? "", context: edit?.context ?? "", replaces: version };
    loaded.replace(await dataOf(api.POST("/api/plans/{id}/draft", { ...id, body })));
    setEdit(undefined);
  });
  const send = handlerOf(() =>
    api.POST("/api/plans/{id}/revise", { ...id, body: { text: words } }).then(() => setWords("")),
  );
  const discard = handlerOf(() => api.DELETE("/api/terminals/{id}", id).then(closeDialog));
  const approve = handlerOf(async () => {
    const { tentacleId } = await dataOf(api.POST("/api/plans/{id}/approve", { ...id, body: { version } }));
    await caughtUp((world) => world.tentacles.has(tentacleId));
    closeDialog();
    navigate(links.tentacle(tentacleId));
  });

  return (
    <>
      <div className="dialog-body">
        <p className="quoted">{planning?.goal}</p>
        {isPlannersTurn && <Notice>{STATES[state]}</Notice>}
        {isPlannersTurn && !edit && <LazyScreen terminal={planner} />}
        <Warnings texts={reason ? [reason] : []} />
        {edit && edit.version !== version && plan && (
          <Notice kind="warning">A newer draft has come. Saving replaces it with yours.</Notice>
        )}
        {edit ? (
          <DraftEditor edit={edit} readOnly={isBusy} onChange={setEdit} />
        ) : (
          plan && <DraftText plan={plan} />
        )}
        {!edit && (
          <Field label={state === "asking" ? "Your answer" : "Ask for changes"}>
            {(control) => <TextArea {...control} readOnly={isBusy} value={words} onChange={setWords} />}
          </Field>
        )}
      </div>
      <div className="dialog-footer">
        <FailureNotice failure={failure ?? loaded.failure} />
        {edit ? (
          <>
            <Button action={() => setEdit(undefined)}>Drop my edit</Button>
            <Button kind="primary" icon={Check} disabled={!plan} action={save}>
              Save the draft
            </Button>
          </>
        ) : (
          <>
            <Button kind="quiet" icon={Trash2} action={discard}>
              Discard the plan
            </Button>
            <Button
              icon={Pencil}
              disabled={!plan?.draft}
              action={() => plan?.draft && setEdit({ ...plan.draft, version })}
            >
              Edit
            </Button>
            <Button icon={Send} disabled={!words.trim()} action={send}>
              Send
            </Button>
            <Button
              kind="primary"
              icon={Check}
              disabled={!plan?.draft || plan.problems.length > 0 || words.trim() !== ""}
              action={approve}
            >
              Approve
            </Button>
          </>
        )}
      </div>
    </>
  );
}

export default function PlanDialog({ planId }: { planId: string }) {
  const planner = useLive((live) => live.terminals.get(planId));
  return (
    <Modal label="Plan" className="wide plan-dialog">
      <form onSubmit={(event) => event.preventDefault()}>
        <DialogHeader title="Plan" />
        {planner?.planning ? (
          <OpenPlan planner={planner} />
        ) : (
          <div className="dialog-body">
            <Notice>This plan has been approved or discarded.</Notice>
          </div>
        )}
      </form>
    </Modal>
  );
}
