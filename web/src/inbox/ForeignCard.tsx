// A need of another project. What takes more than a click opens there.
import { ArrowRight, Check, Play, RotateCw } from "lucide-react";
import { clientAt, withId } from "../api/client";
import { apiOf, pagesOf } from "../api/scope";
import type { ProjectListing, Run } from "../api/types";
import { toggleItem } from "../board/edits";
import type { Need } from "../model/attention";
import { links } from "../model/route";
import { countUnsent } from "../review/comments";
import { DiscardButton, runLink } from "../review/runActions";
import { navigate } from "../state/address";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { Sentence } from "../ui/Notice";
import { Waiting } from "./NeedCard";
import { subjectOf } from "./notifications";
import { RequestAnswer } from "./RequestAnswer";

interface Props {
  need: Need;
  project: ProjectListing;
  onAnswered: (outcome: string) => void;
}

function RunButtons({ run, project }: { run: Run; project: ProjectListing }) {
  const { runId, actions, commit } = run;
  const client = clientAt(apiOf(project.id));
  return (
    <>
      {run.state !== "review" && <DiscardButton run={run} client={client} />}
      {actions.includes("start") && (
        <Button icon={Play} action={() => client.POST("/api/terminals", { body: { run: runId } })}>
          Start
        </Button>
      )}
      {/* Unsent comments are seen to on the run's own page. */}
      {!countUnsent(runId, project.path) && (
        <>
          {actions.includes("resume") && (
            <Button
              icon={RotateCw}
              action={() => client.POST("/api/runs/{id}/resume", { ...withId(runId), body: {} })}
            >
              Resume
            </Button>
          )}
          {actions.includes("accept") && (
            <Button
              icon={Check}
              action={() => client.POST("/api/runs/{id}/accept", { ...withId(runId), body: { commit } })}
            >
              Accept
            </Button>
          )}
        </>
      )}
    </>
  );
}

function textOf(need: Need) {
  if (need.kind === "step") return need.item.notes;
  if (need.kind === "list") return need.job.reason;
  if (need.kind === "plan") return need.planning.reason;
  return need.run?.reason ?? need.run?.summary;
}

export function ForeignCard({ need, project, onAnswered }: Props) {
  const client = clientAt(apiOf(project.id));
  const asking = need.kind === "permission" || need.kind === "question" ? need : undefined;
  const run = asking ? undefined : need.run;
  const page = asking
    ? links.terminals(asking.terminal.terminalId)
    : run
      ? runLink(run, need.terminal)
      : links.inbox;
  const [href, text] = [pagesOf(project.id) + page, textOf(need)];
  return (
    <article className="need" aria-label={subjectOf(need)}>
      <div className="need-heading">
        <h3>
          <Link href={href}>{subjectOf(need)}</Link>
        </h3>
        <div className="meta">
          <strong title={project.path}>{project.name}</strong>
          <span>{need.tentacleId}</span>
          {run?.state === "review" && run.check?.status === "passed" && (
            <span className="done">check passed</span>
          )}
        </div>
      </div>
      <div className="actions">
        {run && <RunButtons run={run} project={project} />}
        {need.kind === "step" && (
          <Button icon={Check} action={() => toggleItem(need.tentacleId, need.item, client)}>
            Mark as done
          </Button>
        )}
        <Button icon={ArrowRight} action={() => navigate(href)}>
          Open
        </Button>
      </div>
      <div className="need-details">
        {asking ? (
          <Waiting terminal={asking.terminal} request={asking.request} />
        ) : (
          text && (
            <p className="need-text">
              <Sentence text={text} />
            </p>
          )
        )}
        {asking?.request && !asking.request.terminalOnly && (
          <RequestAnswer
            client={client}
            terminalId={asking.terminal.terminalId}
            requestId={asking.request.requestId}
            onAnswered={onAnswered}
          />
        )}
      </div>
    </article>
  );
}
