import { Circle, CircleCheck, CircleDot } from "lucide-react";
import type { ReactNode } from "react";
import { api, dataOf, withId } from "../api/client";
import type { Run, Terminal } from "../api/types";
import { compact, dollars } from "../model/format";
import { useLive } from "../state/live";
import { useResource } from "../state/useResource";
import { useTentacle } from "../state/useTentacles";
import { InlineMarkdown } from "../ui/Markdown";
import { FailureNotice, Notice, Sentence } from "../ui/Notice";
import { Elapsed } from "../ui/Status";
import { TentacleName } from "../ui/TentacleName";
import { MessageBox, Messages } from "./Messages";

const STEP = /^\s*(?:[-*+]|\d+[.)])?\s*\[([ xX~/])\]\s+(.*)$/;

function PlanLine({ line }: { line: string }) {
  const [, mark, text] = STEP.exec(line) ?? [];
  if (text === undefined) {
    return (
      <li className="muted">
        <InlineMarkdown text={line.replace(/^#+ /, "")} />
      </li>
    );
  }
  const [Icon, tone, label] =
    mark === " "
      ? [Circle, "quiet", "To do"]
      : /x/i.test(mark ?? "")
        ? [CircleCheck, "done", "Done"]
        : [CircleDot, "working", "Now"];
  return (
    <li className={tone === "done" ? "muted" : undefined}>
      <Icon className={tone} role="img" aria-label={label} />
      <InlineMarkdown text={text} />
    </li>
  );
}

function Plan({ terminal: { terminalId, lifecycleState } }: { terminal: Terminal }) {
  const revision = useLive((live) => live.revisions.get(terminalId));
  const load = () => dataOf(api.GET("/api/terminals/{id}/todos", withId(terminalId)));
  const { value, failure } = useResource(terminalId, load, `${revision} ${lifecycleState}`);
  if (!value) return <FailureNotice failure={failure} />;
  const lines = value.plan.split(/\r?\n/).filter((line) => line.trim());
  if (lines.length === 0) return <p className="muted">The agent has not written one.</p>;
  return (
    <ul className="plan">
      {lines.map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a plan's lines have no ids, and may repeat.
        <PlanLine key={index} line={line} />
      ))}
    </ul>
  );
}

function Facts({ facts }: { facts: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}

export function Inspector({ terminal, run }: { terminal: Terminal; run?: Run }) {
  const { terminalId, tentacleId, startedAt, endedAt } = terminal;
  const isShell = terminal.agentProvider === "shell";
  const usage = terminal.usage ?? run?.usage;
  const facts = {
    Terminal: terminalId,
    Tentacle: useTentacle(tentacleId) && <TentacleName id={tentacleId} />,
    Agent: terminal.agentProvider,
    Runner: run?.runner,
    Workspace: terminal.workspaceMode,
    Branch: run?.branch,
    Attempt: run && run.attempt > 1 && run.attempt,
    Time: startedAt && <Elapsed from={startedAt} to={endedAt} />,
  };
  return (
    <aside className="inspector" aria-label="About this terminal">
      {run?.reason && (
        <Notice kind="warning">
          <Sentence text={run.reason} />
        </Notice>
      )}
      <Facts facts={facts} />
      {usage && (
        <section aria-label="Usage">
          <h2>Usage</h2>
          <Facts
            facts={{
              "Input tokens": compact(usage.inputTokens),
              "Cached tokens": compact(usage.cachedTokens),
              "Output tokens": compact(usage.outputTokens),
              Cost: usage.costUsd !== undefined && dollars(usage.costUsd),
            }}
          />
        </section>
      )}
      {!isShell && terminal.agentProvider !== "builtin" && (
        <section aria-label="Plan">
          <h2>Plan</h2>
          <Plan terminal={terminal} />
        </section>
      )}
      <section aria-label="Messages">
        <h2>Messages</h2>
        <MessageBox key={terminalId} terminalId={terminalId} />
        <Messages terminalId={terminalId} />
      </section>
    </aside>
  );
}
