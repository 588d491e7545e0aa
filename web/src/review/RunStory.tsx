// What has happened to a run: its way to the base branch, and what stands in that way.
import { CircleCheck } from "lucide-react";
import type { Run, RunState, Terminal } from "../api/types";
import { shortCommit, titleOf } from "../model/format";
import { links } from "../model/route";
import { countAhead, RUN_STATUS, waitsFor } from "../model/status";
import { useLive } from "../state/live";
import { Copyable } from "../ui/Copyable";
import { Link } from "../ui/Link";
import { Notice, Sentence } from "../ui/Notice";
import { Dot } from "../ui/Status";
import { QueueNote } from "./QueueNote";
import { rescueCommand } from "./savedWork";

const STEPS: [RunState, string][] = [
  ["working", "Work"],
  ["checking", "Check"],
  ["review", "Review"],
  ["merging", "Merge"],
  ["submitted", "Pull request"],
  ["accepted", "Ticked"],
];

function useMergeDetail(run: Run): string {
  const ahead = useLive((live) => countAhead(live.runs, run));
  if (run.reason) return "waiting";
  if (ahead) return `${ahead} ahead in the queue`;
  return run.check?.merged && run.check.status === "running" ? "checking the merged tree" : "merging now";
}

export function Steps({ run, terminal }: { run: Run; terminal?: Terminal }) {
  const mergeDetail = useMergeDetail(run);
  const isForForge = run.terms.land === "pr";
  const steps = STEPS.filter(
    ([state]) =>
      (state !== "checking" || run.terms.check) &&
      (state !== "merging" || (run.workspaceMode === "worktree" && !isForForge)) &&
      (state !== "submitted" || isForForge),
  );
  const reached = isForForge && run.state === "merging" ? "submitted" : run.state;
  const at = run.state === "accepted" ? steps.length : steps.findIndex(([state]) => state === reached);
  // A run that has left the way, or waits for an answer, is told by its badge alone.
  if (at < 0 || run.reverts || waitsFor(terminal)) return null;
  return (
    <ol className="steps" aria-label="Progress">
      {steps.map(([state, label], index) => (
        <li
          key={state}
          className={index < at ? "passed" : undefined}
          aria-current={index === at ? "step" : undefined}
        >
          {index < at ? <CircleCheck /> : <Dot status={RUN_STATUS[index === at ? run.state : "queued"]} />}
          {state === "accepted" && run.detached
            ? "Accepted"
            : state === "accepted" && isForForge
              ? "Merged"
              : label}
          {index === at && state === "merging" && <small>{mergeDetail}</small>}
        </li>
      ))}
    </ol>
  );
}

function Conflict({ runId }: { runId: string }) {
  const other = useLive((live) => live.runs.get(runId));
  return (
    <Notice kind="warning">
      This conflicts with <Link href={links.review(runId)}>{other ? titleOf(other.itemText) : runId}</Link>.
      Whichever is accepted second goes back to its worker to resolve that.
    </Notice>
  );
}

export function RunNotices({ run }: { run: Run }) {
  return (
    <>
      {run.reason && (
        <Notice kind={run.state === "failed" ? "failure" : run.needsPerson ? "warning" : "info"}>
          <Sentence text={run.reason} />
        </Notice>
      )}
      {run.queue && !run.reason && (
        <Notice>
          <QueueNote place={run.queue} base={run.baseBranch} />
        </Notice>
      )}
      {run.open && run.detached && run.state !== "review" && (
        <Notice kind="warning">Its item is gone from the list, so accepting ticks nothing.</Notice>
      )}
      {run.conflictsWith?.map((runId) => (
        <Conflict key={runId} runId={runId} />
      ))}
      {run.mergedCommit && (
        <Notice>
          Merged into <code>{run.baseBranch}</code> as <code>{shortCommit(run.mergedCommit)}</code>.
        </Notice>
      )}
      {run.savedRef && (
        <Notice>
          Work that was not merged is saved. To have it as a branch:
          <Copyable text={rescueCommand(run.savedRef)} />
        </Notice>
      )}
    </>
  );
}
