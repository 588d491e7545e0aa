import { GitPullRequestArrow, SquareTerminal } from "lucide-react";
import { useState } from "react";
import type { PermissionRequest, Terminal } from "../api/types";
import type { Need } from "../model/attention";
import { links } from "../model/route";
import { FailureOutput } from "../review/Outcomes";
import { AcceptButton, DiscardButton, ResumeButton, runLink, StartButton } from "../review/runActions";
import { navigate } from "../state/address";
import { MessageBox } from "../terminals/Messages";
import { LazyScreen } from "../terminals/screens";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { InlineMarkdown } from "../ui/Markdown";
import { Sentence } from "../ui/Notice";
import { PullLink } from "../ui/PullLink";
import { Ago } from "../ui/Status";
import { TentacleName } from "../ui/TentacleName";
import { subjectOf } from "./notifications";
import { RequestAnswer } from "./RequestAnswer";

export function Waiting({ terminal, request }: { terminal: Terminal; request?: PermissionRequest }) {
  if (!request)
    return <p className="need-text">{terminal.waitingOn ?? "It waits for an answer in its terminal."}</p>;
  return (
    <pre className="command">
      {request.toolName && <b>{request.toolName} </b>}
      {request.text}
    </pre>
  );
}

function Details({ need }: { need: Need }) {
  if (need.kind === "permission" || need.kind === "question")
    return <Waiting terminal={need.terminal} request={need.request} />;
  const { run, terminal } = need;
  return (
    <>
      {run?.reason && (
        <p className="need-text">
          <Sentence text={run.reason} />
        </p>
      )}
      {!run?.reason && run?.summary && (
        <p className="brief-text">
          <InlineMarkdown text={run.summary} />
        </p>
      )}
      {need.kind === "failed" && <FailureOutput run={need.run} />}
      {need.kind === "blocked" && terminal && <MessageBox terminalId={terminal.terminalId} />}
    </>
  );
}

export function NeedCard({ need, onAnswered }: { need: Need; onAnswered: (outcome: string) => void }) {
  const { kind, run, terminal } = need;
  const isAsking = kind === "permission" || kind === "question";
  const answerable = isAsking && !need.request?.terminalOnly ? need.request : undefined;
  const needsScreen = isAsking && !answerable;
  const [showsScreen, setShowsScreen] = useState(false);
  const href = run && !isAsking ? runLink(run, terminal) : links.terminals(terminal?.terminalId);
  return (
    <article className="need" aria-label={subjectOf(need)}>
      <div className="need-heading">
        <h3>
          <Link href={href}>{subjectOf(need)}</Link>
        </h3>
        <div className="meta">
          <TentacleName id={need.tentacleId} />
          <span>{run?.agent ?? terminal?.agentProvider}</span>
          {!isAsking && <Ago at={need.since} />}
          {run?.state === "review" && run.check?.status === "passed" && (
            <span className="done">check passed</span>
          )}
          <PullLink pull={run?.pullRequest} />
          {run?.conflictsWith?.length ? <span className="stuck">conflicts with another run</span> : null}
        </div>
      </div>
      <div className="actions">
        {run && !isAsking && kind !== "review" && <DiscardButton run={run} />}
        {terminal && kind !== "review" && kind !== "held" && (
          <Button
            kind={needsScreen && !showsScreen ? "primary" : "quiet"}
            icon={SquareTerminal}
            aria-expanded={showsScreen}
            action={() => setShowsScreen(!showsScreen)}
          >
            {needsScreen ? "Answer in terminal" : "Terminal"}
          </Button>
        )}
        {run && !isAsking && (
          <>
            <StartButton run={run} />
            <ResumeButton run={run} />
            <AcceptButton run={run} />
            {(run.state === "review" || run.state === "submitted") && (
              <Button kind="primary" icon={GitPullRequestArrow} action={() => navigate(href)}>
                Review
              </Button>
            )}
          </>
        )}
      </div>
      <div className="need-details">
        <Details need={need} />
        {terminal && answerable && (
          <RequestAnswer
            terminalId={terminal.terminalId}
            requestId={answerable.requestId}
            onAnswered={onAnswered}
          />
        )}
        {terminal && showsScreen && <LazyScreen terminal={terminal} />}
      </div>
    </article>
  );
}
