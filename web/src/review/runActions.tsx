import { Check, RotateCw, Trash2 } from "lucide-react";
import { api, dataOf, withId } from "../api/client";
import type { Run, Terminal } from "../api/types";
import { plural, titleOf } from "../model/format";
import { links } from "../model/route";
import { openDialog } from "../state/dialog";
import { useLive } from "../state/live";
import { showToast } from "../state/toasts";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { InlineMarkdown } from "../ui/Markdown";

/** Where a run is best looked at: its terminal while the worker has it, its review otherwise. */
export function runLink(run: Run, terminal: Terminal | undefined): string {
  const isWithWorker = run.state === "working" || (run.state === "blocked" && terminal);
  return isWithWorker ? links.terminals(run.terminalId) : links.review(run.runId);
}

/** Names the commit that the person saw; if the worker has reported another since, the daemon refuses. */
export const accept = ({ runId, commit }: Run) =>
  api.POST("/api/runs/{id}/accept", { ...withId(runId), body: { commit } });

async function discard({ runId, itemText }: Run) {
  const { savedRef } = await dataOf(api.POST("/api/runs/{id}/discard", withId(runId)));
  showToast({
    text: `Discarded “${titleOf(itemText)}”`,
    hint: savedRef && `Its work is saved as \`${savedRef}\`.`,
  });
}

export const openDiscard = (run: Run) =>
  openDialog(
    <FormDialog isDestructive title="Discard this run?" submitLabel="Discard" onSubmit={() => discard(run)}>
      <p className="quoted">
        <InlineMarkdown text={run.itemText} />
      </p>
      <p className="muted">
        {run.workspaceMode === "worktree"
          ? "Its worker stops and its worktree is removed. Unmerged work is first saved under refs/octodeck/saved/."
          : "Its worker stops. What it changed in your working files stays there."}
      </p>
    </FormDialog>,
  );

export function openAcceptAll(runs: Run[]) {
  async function acceptAll() {
    // After a failure, a retry passes over those that are already on their way.
    for (const run of runs) if (useLive.getState().runs.get(run.runId)?.state === "review") await accept(run);
  }
  const count = plural(runs.length, "run");
  openDialog(
    <FormDialog title={`Accept ${count}?`} submitLabel={`Accept ${count}`} onSubmit={acceptAll}>
      <ul className="quoted">
        {runs.map((run) => (
          <li key={run.runId}>{titleOf(run.itemText)}</li>
        ))}
      </ul>
      <p className="muted">They go through the merge queue one by one, and each is ticked when it is in.</p>
    </FormDialog>,
  );
}

export const AcceptButton = ({ run }: { run: Run }) =>
  run.state === "review" && (
    <Button icon={Check} action={() => accept(run)}>
      Accept
    </Button>
  );

export const ResumeButton = ({ run }: { run: Run }) =>
  (run.state === "blocked" || run.state === "failed") && (
    <Button icon={RotateCw} action={() => api.POST("/api/runs/{id}/resume", withId(run.runId))}>
      Resume
    </Button>
  );

export const DiscardButton = ({ run }: { run: Run }) => (
  <Button kind="quiet" icon={Trash2} action={() => openDiscard(run)}>
    Discard
  </Button>
);
