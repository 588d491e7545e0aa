import { ArrowRight, Check, MessageSquare, RefreshCw, SquareTerminal } from "lucide-react";
import type { Run } from "../api/types";
import { shortCommit, titleOf, usageSummary } from "../model/format";
import { links } from "../model/route";
import { runStatus, terminalOf } from "../model/status";
import { RunRecord } from "../record/RunRecord";
import { navigate } from "../state/address";
import { useLive } from "../state/live";
import { attempt } from "../state/toasts";
import { useShortcuts } from "../state/useShortcuts";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { Notice } from "../ui/Notice";
import { PullLink } from "../ui/PullLink";
import { Badge } from "../ui/Status";
import { TentacleName } from "../ui/TentacleName";
import { accept } from "./accept";
import { Brief } from "./Brief";
import { useComments } from "./comments";
import { Files } from "./Files";
import { openReject, UnsentComments } from "./feedbackDialogs";
import { CheckResult, Rounds } from "./Outcomes";
import { RunNotices, Steps } from "./RunStory";
import { RevertButton, RevertNotice } from "./revert";
import { DiscardButton, ResumeButton, StartButton } from "./runActions";
import { useShownDiff } from "./useShownDiff";
import { Verdict } from "./Verdict";

function Facts({ run }: { run: Run }) {
  const terminal = useLive((live) => terminalOf(live, run));
  return (
    <div className="meta">
      <TentacleName id={run.tentacleId} />
      {!run.reverts && <span>{run.runner ? `${run.agent} on ${run.runner}` : run.agent}</span>}
      {run.attempt > 1 && <span>attempt {run.attempt}</span>}
      <span title={run.branch}>
        {run.workspaceMode === "shared"
          ? "shared workspace"
          : `${shortCommit(run.commit ?? "")} into ${run.baseBranch}`}
      </span>
      <PullLink pull={run.pullRequest} />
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
  const { runId, state, actions } = run;
  const terminal = useLive((live) => terminalOf(live, run));
  const { count: unsent } = useComments(runId);
  const shown = useShownDiff(run);
  const canAccept = actions.includes("accept") && shown.isCurrent;
  const acceptShown = () => accept({ ...run, commit: shown.diff?.commit ?? run.commit });
  useShortcuts({
    a: () => canAccept && attempt(acceptShown),
    r: () => actions.includes("reject") && openReject(runId),
  });

  return (
    <article className="scroller run-review" aria-label="Run">
      <div className="review-bar">
        <Badge status={runStatus(run, terminal)} />
        <Steps run={run} terminal={terminal} />
        <div className="actions">
          <DiscardButton run={run} />
          <RevertButton run={run} />
          <StartButton run={run} />
          <ResumeButton run={run} />
          {actions.includes("reject") && (
            <Button icon={MessageSquare} action={() => openReject(runId)}>
              Request changes{unsent > 0 && ` (${unsent})`}
            </Button>
          )}
          {actions.includes("accept") && (
            <Button kind="primary" icon={Check} disabled={!canAccept} action={acceptShown}>
              Accept
            </Button>
          )}
          {state !== "review" && next && (
            <Button icon={ArrowRight} action={() => navigate(links.review(next.runId))}>
              Next
            </Button>
          )}
        </div>
        {shown.showNewer && (
          <div className="newer" role="status">
            <Notice
              kind="warning"
              actions={
                <Button icon={RefreshCw} action={shown.showNewer}>
                  Show it
                </Button>
              }
            >
              There is newer work than the diff on this page.
            </Notice>
          </div>
        )}
      </div>
      <div className="review-body">
        <div className="review-title">
          <h2>{titleOf(run.itemText)}</h2>
          <Facts run={run} />
        </div>
        <RunNotices run={run} />
        <RevertNotice run={run} />
        <Brief run={run} />
        <Rounds run={run} />
        <CheckResult run={run} />
        <Verdict run={run} />
        {run.startedAt && <RunRecord run={run} />}
        {!run.open && unsent > 0 && (
          <>
            <h3>Comments that were never sent</h3>
            <UnsentComments runId={runId} hasRemark />
          </>
        )}
        {state !== "queued" && <Files run={run} shown={shown} />}
      </div>
    </article>
  );
}
