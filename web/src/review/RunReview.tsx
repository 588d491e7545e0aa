import { ArrowRight, Check, MessageSquare, SquareTerminal } from "lucide-react";
import { lazy } from "react";
import { api, dataOf, withId } from "../api/client";
import type { Diff, Run } from "../api/types";
import { plural, shortCommit, titleOf, usageSummary } from "../model/format";
import { links } from "../model/route";
import { isClosed, runStatus, terminalOf } from "../model/status";
import { RunRecord } from "../record/RunRecord";
import { navigate } from "../state/address";
import { useLive } from "../state/live";
import { attempt } from "../state/toasts";
import { type Resource, useResource } from "../state/useResource";
import { useShortcuts } from "../state/useShortcuts";
import { useTentacle } from "../state/useTentacles";
import { Boundary, Loading } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { InlineMarkdown, Markdown } from "../ui/Markdown";
import { FailureNotice, Notice } from "../ui/Notice";
import { Badge } from "../ui/Status";
import { TentacleName } from "../ui/TentacleName";
import { useComments, written } from "./comments";
import { openReject } from "./RejectDialog";
import { CheckResult, RunNotices, Steps } from "./RunStory";
import { accept, DiscardButton, ResumeButton } from "./runActions";

const Changes = lazy(() => import("./Changes"));

function Files({ run, diff: { value: diff, failure } }: { run: Run; diff: Resource<Diff> }) {
  if (!diff) return failure ? <FailureNotice failure={failure} /> : <Loading />;
  const total = (side: "additions" | "deletions") => diff.files.reduce((sum, file) => sum + file[side], 0);
  return (
    <>
      <div className="files-heading">
        <h3>{plural(diff.files.length, "file")} changed</h3>
        <span className="line-counts">
          <ins>+{total("additions")}</ins> <del>−{total("deletions")}</del>
        </span>
        {run.state === "review" && diff.files.length > 0 && (
          <small>Click a line's number to comment on it.</small>
        )}
      </div>
      {diff.note && <Notice>{diff.note}</Notice>}
      {diff.truncated && (
        <Notice kind="warning">The change is too large to show whole, so some lines are left out.</Notice>
      )}
      <Boundary>
        <Changes
          key={diff.commit}
          files={diff.files}
          runId={run.runId}
          takesComments={run.state === "review"}
        />
      </Boundary>
    </>
  );
}

function Facts({ run }: { run: Run }) {
  const terminal = useLive((live) => terminalOf(live, run));
  return (
    <div className="meta">
      <TentacleName id={run.tentacleId} />
      <span>{run.runner ? `${run.agent} on ${run.runner}` : run.agent}</span>
      {run.attempt > 1 && <span>attempt {run.attempt}</span>}
      <span title={run.branch}>
        {run.workspaceMode === "shared"
          ? "shared workspace"
          : `${shortCommit(run.commit ?? "")} into ${run.baseBranch}`}
      </span>
      {run.usage && <span>{usageSummary(run.usage)}</span>}
      {terminal && (
        <Link href={links.terminals(terminal.terminalId)}>
          <SquareTerminal /> {terminal.terminalId}
        </Link>
      )}
    </div>
  );
}

export function RunReview({ run, next }: { run: Run; next?: Run }) {
  const { runId, state } = run;
  const terminal = useLive((live) => terminalOf(live, run));
  const notes = useTentacle(run.tentacleId)?.todoItems.find(({ id }) => id === run.itemId)?.notes;
  const commentCount = written(useComments(runId).comments).length;
  const diff = useResource(
    `${runId} ${run.commit}`,
    () => dataOf(api.GET("/api/runs/{id}/diff", withId(runId))),
    // A pinned commit's diff never changes; other work does.
    run.commit && !["working", "blocked"].includes(state) ? "pinned" : run.timeline.length,
  );
  // What is accepted is what is on the page. If the diff cannot be had, that is the person's call.
  const canAccept = state === "review" && Boolean(diff.value ?? diff.failure);
  const acceptShown = () => accept({ ...run, commit: diff.value?.commit ?? run.commit });
  useShortcuts({
    a: () => canAccept && attempt(acceptShown),
    r: () => state === "review" && openReject(runId),
  });

  return (
    <article className="scroller run-review" aria-label="Run">
      <div className="review-bar">
        <Badge status={runStatus(run, terminal)} />
        <Steps run={run} />
        <div className="actions">
          {!isClosed(run) && <DiscardButton run={run} />}
          <ResumeButton run={run} />
          {state === "review" && (
            <>
              <Button icon={MessageSquare} action={() => openReject(runId)}>
                Request changes{commentCount > 0 && ` (${commentCount})`}
              </Button>
              <Button kind="primary" icon={Check} disabled={!canAccept} action={acceptShown}>
                Accept
              </Button>
            </>
          )}
          {state !== "review" && next && (
            <Button icon={ArrowRight} action={() => navigate(links.review(next.runId))}>
              Next
            </Button>
          )}
        </div>
      </div>
      <div className="review-body">
        <div className="review-title">
          <h2>{titleOf(run.itemText)}</h2>
          <Facts run={run} />
        </div>
        <RunNotices run={run} />
        <dl className="panel brief">
          <dt>Item</dt>
          <dd>
            <InlineMarkdown text={run.itemText} />
            {notes && <Markdown text={notes} />}
          </dd>
          <dt>Summary</dt>
          <dd>
            {run.summary ? (
              <Markdown text={run.summary} />
            ) : (
              <span className="muted">The worker gave none.</span>
            )}
          </dd>
        </dl>
        <CheckResult run={run} />
        {run.startedAt && <RunRecord run={run} />}
        {state !== "queued" && <Files run={run} diff={diff} />}
      </div>
    </article>
  );
}
