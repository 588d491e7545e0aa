import { api, Failure, withId } from "../api/client";
import type { Run } from "../api/types";
import { plural, titleOf } from "../model/format";
import { openDialog } from "../state/dialog";
import { useLive } from "../state/live";
import { FormDialog } from "../ui/Dialog";
import { FailureNotice, Notice, Sentence } from "../ui/Notice";
import { countUnsent } from "./comments";
import { UnsentComments } from "./feedbackDialogs";

export const recheck = (runId: string) => api.POST("/api/runs/{id}/recheck", withId(runId));

function openRecheck({ runId }: Run, refusal: Failure) {
  openDialog(
    <FormDialog title="Take in the newer files?" submitLabel="Recheck" onSubmit={() => recheck(runId)}>
      <FailureNotice failure={new Failure(refusal.message)} />
      <p className="muted">
        Recheck makes the files as they are now the run's work, for you to review again.
      </p>
    </FormDialog>,
  );
}

/** Names the commit that the person saw; if the worker has reported another since, the daemon refuses. */
const send = ({ runId, commit }: Run) =>
  api.POST("/api/runs/{id}/accept", { ...withId(runId), body: { commit } });

export function accept(run: Run) {
  const sendOrRecheck = () =>
    send(run).catch((thrown) => {
      const failure = Failure.from(thrown);
      if (failure.code !== "worktree_changed") throw failure;
      openRecheck(run, failure);
    });
  if (!countUnsent(run.runId)) return sendOrRecheck();
  return openDialog(
    <FormDialog
      isDestructive
      title="Accept without sending your comments?"
      submitLabel="Accept anyway"
      onSubmit={sendOrRecheck}
    >
      <UnsentComments runId={run.runId} hasRemark />
      <p className="muted">The worker will not get them. They stay on the run's page in this browser.</p>
    </FormDialog>,
  );
}

export function openAcceptAll(runs: Run[]) {
  async function acceptAll() {
    // After a failure, a retry passes over those that are already on their way.
    const isDue = ({ runId }: Run) => useLive.getState().runs.get(runId)?.actions.includes("accept");
    for (const run of runs) if (isDue(run)) await send(run);
  }
  const count = plural(runs.length, "run");
  openDialog(
    <FormDialog title={`Accept ${count}?`} submitLabel={`Accept ${count}`} onSubmit={acceptAll}>
      <ul className="quoted">
        {runs.map(({ runId, itemText, reason }) => (
          <li key={runId}>
            {titleOf(itemText)}
            {reason && (
              <Notice kind="warning">
                <Sentence text={reason} />
              </Notice>
            )}
            {countUnsent(runId) > 0 && (
              <Notice kind="warning">
                The worker will not get your {plural(countUnsent(runId), "unsent comment")}.
              </Notice>
            )}
          </li>
        ))}
      </ul>
      <p className="muted">
        {runs.some((run) => run.terms.land === "pr")
          ? "Work that is to land by a pull request is pushed now. Each is ticked once it is merged."
          : "They go through the merge queue one by one, and each is ticked when it is in."}
      </p>
    </FormDialog>,
  );
}
