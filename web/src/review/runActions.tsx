import { Check, Play, RefreshCw, RotateCw, Trash2 } from "lucide-react";
import { api, type Client, dataOf, withId } from "../api/client";
import type { Run, Terminal } from "../api/types";
import { titleOf } from "../model/format";
import { links } from "../model/route";
import { openDialog } from "../state/dialog";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { InlineMarkdown } from "../ui/Markdown";
import { accept, recheck } from "./accept";
import { openResume } from "./feedbackDialogs";
import { showRemoved } from "./savedWork";

/** Where a run is best looked at: its terminal while the worker has it, its review otherwise. */
export function runLink(run: Run, terminal: Terminal | undefined): string {
  const isWithWorker = run.state === "working" || (run.state === "blocked" && terminal);
  return isWithWorker ? links.terminals(run.terminalId) : links.review(run.runId);
}

async function discard({ runId, itemText }: Run, client: Client) {
  const { savedRef } = await dataOf(client.POST("/api/runs/{id}/discard", withId(runId)));
  showRemoved(`Discarded “${titleOf(itemText)}”`, [savedRef]);
}

const openDiscard = (run: Run, client: Client) =>
  openDialog(
    <FormDialog
      isDestructive
      title="Discard this run?"
      submitLabel="Discard"
      onSubmit={() => discard(run, client)}
    >
      <p className="quoted">
        <InlineMarkdown text={run.itemText} />
      </p>
      <p className="muted">
        {run.workspaceMode === "worktree"
          ? "Its worker stops and its worktree is removed. Unmerged work is first saved under refs/octodeck/saved/."
          : "Its worker stops. What it changed in your working files stays there."}
        {run.pullRequest?.status === "open" && " Its pull request is closed."}
      </p>
    </FormDialog>,
  );

export const AcceptButton = ({ run }: { run: Run }) =>
  run.actions.includes("accept") && (
    <Button icon={Check} action={() => accept(run)}>
      Accept
    </Button>
  );

export const StartButton = ({ run: { actions, runId } }: { run: Run }) =>
  actions.includes("start") && (
    <Button icon={Play} action={() => api.POST("/api/terminals", { body: { run: runId } })}>
      Start
    </Button>
  );

export const ResumeButton = ({ run }: { run: Run }) =>
  run.actions.includes("resume") && (
    <Button icon={RotateCw} action={() => openResume(run)}>
      Resume
    </Button>
  );

export const RecheckButton = ({ run }: { run: Run }) =>
  run.actions.includes("recheck") && (
    <Button
      kind="quiet"
      icon={RefreshCw}
      title="Take in a fix that you made there"
      action={() => recheck(run.runId)}
    >
      Recheck
    </Button>
  );

export const DiscardButton = ({ run, client = api }: { run: Run; client?: Client }) =>
  run.actions.includes("discard") && (
    <Button kind="quiet" icon={Trash2} action={() => openDiscard(run, client)}>
      Discard
    </Button>
  );
