// What has happened to a run: its way to the base branch, and what stands in that way.
import { CircleCheck, CircleX, LoaderCircle } from "lucide-react";
import type { Run, RunState } from "../api/types";
import { shortCommit, titleOf } from "../model/format";
import { links } from "../model/route";
import { enteredStateAt, isClosed, RUN_STATUS } from "../model/status";
import { useLive } from "../state/live";
import { useTentacle } from "../state/useTentacles";
import { Link } from "../ui/Link";
import { Notice, Sentence } from "../ui/Notice";
import { Dot } from "../ui/Status";

const STEPS: [RunState, string][] = [
  ["working", "Work"],
  ["checking", "Check"],
  ["review", "Review"],
  ["merging", "Merge"],
  ["accepted", "Ticked"],
];

function useMergeDetail(run: Run): string {
  const ahead = useLive(
    (live) =>
      [...live.runs.values()].filter(
        (other) => other.state === "merging" && !other.reason && enteredStateAt(other) < enteredStateAt(run),
      ).length,
  );
  if (run.reason) return "waiting";
  if (run.check?.merged && run.check.status === "running") return "checking the merged tree";
  return ahead ? `${ahead} ahead in the queue` : "merging now";
}

export function Steps({ run }: { run: Run }) {
  const hasCheck = useLive((live) => Boolean(run.check ?? live.project?.check));
  const mergeDetail = useMergeDetail(run);
  const steps = STEPS.filter(
    ([state]) =>
      (state !== "checking" || hasCheck) && (state !== "merging" || run.workspaceMode === "worktree"),
  );
  const at = Math.max(
    0,
    run.state === "accepted" ? steps.length : steps.findIndex(([state]) => state === run.state),
  );
  if (run.state === "discarded") return null;
  return (
    <ol className="steps" aria-label="Progress">
      {steps.map(([state, label], index) => (
        <li
          key={state}
          className={index < at ? "passed" : undefined}
          aria-current={index === at ? "step" : undefined}
        >
          {index < at ? <CircleCheck /> : <Dot status={RUN_STATUS[index === at ? run.state : "queued"]} />}
          {state === "accepted" && run.detached ? "Accepted" : label}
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
  const item = useTentacle(run.tentacleId)?.todoItems.find(({ id }) => id === run.itemId);
  const isOpen = !isClosed(run);
  return (
    <>
      {run.reason && (
        <Notice kind={RUN_STATUS[run.state].tone === "stuck" || run.state === "merging" ? "warning" : "info"}>
          <Sentence text={run.reason} />
        </Notice>
      )}
      {isOpen && run.detached && (
        <Notice kind="warning">Its item is gone from the list, so accepting ticks nothing.</Notice>
      )}
      {isOpen && item && item.text !== run.itemText && (
        <Notice kind="warning">
          The item has been reworded since the work began. It now says “{item.text}”.
        </Notice>
      )}
      {isOpen && item?.done && run.state !== "merging" && <Notice>The item is already ticked.</Notice>}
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
          Work that was not merged is saved as <code>{run.savedRef}</code>.
        </Notice>
      )}
    </>
  );
}

const CHECKS = {
  running: { icon: LoaderCircle, label: "Check running", tone: "working" },
  passed: { icon: CircleCheck, label: "Check passed", tone: "done" },
  failed: { icon: CircleX, label: "Check failed", tone: "stuck" },
  timed_out: { icon: CircleX, label: "Check timed out", tone: "stuck" },
};

const scrollToEnd = (output: HTMLElement | null) => void output?.scrollTo(0, output.scrollHeight);

export function CheckResult({ run: { check } }: { run: Run }) {
  if (!check) return null;
  const { icon: Icon, label, tone } = CHECKS[check.status];
  return (
    <details className="panel check" open={tone === "stuck"}>
      <summary className="panel-header">
        <Icon className={tone} />
        <strong>
          {label}
          {check.merged && " on the merged tree"}
          {Boolean(check.exitCode) && ` (exit ${check.exitCode})`}
        </strong>
        <code className="clip">{check.command}</code>
      </summary>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus. */}
      <pre ref={scrollToEnd} tabIndex={0}>
        {check.output.trimEnd() || (check.status === "running" ? "Running…" : "It printed nothing.")}
      </pre>
    </details>
  );
}
