import { Check, GitPullRequestArrow, SquareTerminal, X } from "lucide-react";
import { type MouseEvent, useState } from "react";
import { api, withId } from "../api/client";
import type { Terminal } from "../api/types";
import type { Need } from "../model/attention";
import { links } from "../model/route";
import { isRunning } from "../model/status";
import { CheckResult } from "../review/RunStory";
import { AcceptButton, DiscardButton, ResumeButton, runLink } from "../review/runActions";
import { navigate } from "../state/address";
import { MessageBox } from "../terminals/Messages";
import { LazyScreen } from "../terminals/screens";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { InlineMarkdown } from "../ui/Markdown";
import { Sentence } from "../ui/Notice";
import { Ago } from "../ui/Status";
import { TentacleName } from "../ui/TentacleName";
import { subjectOf } from "./notifications";

/** The dialogs of all the built-in agents open on "allow once", and refuse on Escape. */
const KEYS = { allow: "\r", deny: "\x1b" };

/** A long command arrives cut short, and nobody should allow what they have not seen. */
const isShownWhole = ({ waitingOn }: Terminal) => waitingOn !== undefined && !waitingOn.endsWith("…");

/** When a card goes, the next one slides under the pointer, where the rest of a double click would hit it. */
const dropSecondClick = (event: MouseEvent) => event.detail > 1 && event.stopPropagation();

function Permission({ terminalId }: { terminalId: string }) {
  // The agent may show as waiting until its tool ends, and a second key would reach whatever is next.
  const [answer, setAnswer] = useState<keyof typeof KEYS>();
  async function send(choice: keyof typeof KEYS) {
    await api.POST("/api/terminals/{id}/input", { ...withId(terminalId), body: { data: KEYS[choice] } });
    setAnswer(choice);
  }
  if (answer) return <small role="status">{answer === "allow" ? "Allowed" : "Denied"}</small>;
  return (
    <>
      <Button icon={X} action={() => send("deny")}>
        Deny
      </Button>
      <Button kind="primary" icon={Check} action={() => send("allow")}>
        Allow
      </Button>
    </>
  );
}

function Waiting({
  terminal: { toolName, waitingOn },
  isCommand,
}: {
  terminal: Terminal;
  isCommand: boolean;
}) {
  if (!isCommand)
    return <p className="need-text">{waitingOn ?? "It waits for an answer in its terminal."}</p>;
  return (
    <pre className="command">
      {toolName && <b>{toolName} </b>}
      {waitingOn}
    </pre>
  );
}

function Details({ need }: { need: Need }) {
  if (need.kind === "permission" || need.kind === "question") {
    return (
      <Waiting
        terminal={need.terminal}
        isCommand={need.kind === "permission" && Boolean(need.terminal.toolName ?? need.terminal.waitingOn)}
      />
    );
  }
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
      {need.kind === "failed" && run?.check?.status !== "passed" && <CheckResult run={need.run} />}
      {need.kind === "blocked" && terminal && isRunning(terminal) && (
        <MessageBox terminalId={terminal.terminalId} />
      )}
    </>
  );
}

export function NeedCard({ need }: { need: Need }) {
  const { kind, run, terminal } = need;
  const isAsking = kind === "permission" || kind === "question";
  const needsScreen = isAsking && (kind === "question" || !isShownWhole(need.terminal));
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
          {run?.conflictsWith?.length ? <span className="stuck">conflicts with another run</span> : null}
        </div>
      </div>
      <div className="actions" onClickCapture={dropSecondClick}>
        {run && !isAsking && kind !== "review" && <DiscardButton run={run} />}
        {terminal && kind !== "review" && kind !== "held" && (
          <Button
            kind={needsScreen && !showsScreen ? "primary" : "quiet"}
            icon={SquareTerminal}
            aria-expanded={showsScreen}
            action={() => setShowsScreen(!showsScreen)}
          >
            {needsScreen ? "Answer" : "Terminal"}
          </Button>
        )}
        {kind === "permission" && !needsScreen && <Permission terminalId={need.terminal.terminalId} />}
        {run && !isAsking && (
          <>
            <ResumeButton run={run} />
            <AcceptButton run={run} />
            {run.state === "review" && (
              <Button kind="primary" icon={GitPullRequestArrow} action={() => navigate(href)}>
                Review
              </Button>
            )}
          </>
        )}
      </div>
      <div className="need-details">
        <Details need={need} />
        {terminal && showsScreen && <LazyScreen terminal={terminal} />}
      </div>
    </article>
  );
}
