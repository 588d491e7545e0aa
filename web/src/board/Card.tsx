// The rows of a tentacle's card that are not items.
import { ChevronDown, ChevronRight, Square } from "lucide-react";
import { api, withId } from "../api/client";
import type { Job, Tentacle } from "../api/types";
import { plural, titleOf } from "../model/format";
import { links } from "../model/route";
import { progressOf } from "../model/status";
import { readPreference, writePreference } from "../state/kept";
import { useLive } from "../state/live";
import { TentacleActions } from "../tentacle/TentacleActions";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { InlineMarkdown } from "../ui/Markdown";
import { Notice, Sentence } from "../ui/Notice";
import { ProgressBar } from "../ui/Status";

const MAX_LISTED = 5;

export function toggleCollapsed(tentacleId: string) {
  const collapsed = new Set(readPreference<string[]>("collapsed"));
  if (!collapsed.delete(tentacleId)) collapsed.add(tentacleId);
  writePreference("collapsed", [...collapsed]);
}

interface HeaderProps {
  tentacle: Tentacle;
  /** Left out on the tentacle's own page, which already has its name and actions. */
  isCollapsed?: boolean;
}

export function CardHeader({ tentacle, isCollapsed }: HeaderProps) {
  const { tentacleId, displayName, description, todoDone, todoTotal } = tentacle;
  const runs = useLive((live) => live.runs);
  const isOnBoard = isCollapsed !== undefined;
  return (
    <div className="card-header">
      {isOnBoard && (
        <Button
          icon={isCollapsed ? ChevronRight : ChevronDown}
          label={`${isCollapsed ? "Expand" : "Collapse"} ${displayName}`}
          aria-expanded={!isCollapsed}
          action={() => toggleCollapsed(tentacleId)}
        />
      )}
      <div className="card-title">
        <h2>{isOnBoard ? <Link href={links.tentacle(tentacleId)}>{displayName}</Link> : "Items"}</h2>
        {description && (
          <p className="clip">
            <InlineMarkdown text={description} />
          </p>
        )}
      </div>
      <div className="card-progress">
        <ProgressBar progress={progressOf([tentacle], runs)} />
        <span className="figure">
          {todoDone}/{todoTotal}
        </span>
      </div>
      {isOnBoard && (
        <div className="actions">
          <TentacleActions tentacle={tentacle} />
        </div>
      )}
    </div>
  );
}

export function Problems({
  tentacle: { tentacleId, error, warnings = [], vaultFiles },
}: {
  tentacle: Tentacle;
}) {
  if (error) return <Notice kind="failure">{error}</Notice>;
  return (
    <Notice kind="warning">
      {warnings.slice(0, MAX_LISTED).map(({ line, message }) => (
        <p key={`${line} ${message}`}>
          <Link href={`${links.files(tentacleId, vaultFiles[0])}?line=${line}`}>Line {line}</Link>:{" "}
          <Sentence text={message} />
        </p>
      ))}
      {warnings.length > MAX_LISTED && (
        <p>
          <code>octodeck todo list</code> shows the other {warnings.length - MAX_LISTED}.
        </p>
      )}
    </Notice>
  );
}

export function JobNotice({ job }: { job: Job }) {
  const stop = () => api.DELETE("/api/deck/tentacles/{id}/run", withId(job.tentacleId));
  return (
    <Notice
      actions={
        <Button icon={Square} action={stop}>
          Stop
        </Button>
      }
    >
      <p>
        <strong>Running the list</strong> with {job.agent}, {job.parallel ?? "one"} at a time, into{" "}
        <code>{job.baseBranch}</code>. {plural(job.remaining, "item")} still to start.{" "}
        {job.accept ? "Work is accepted without review." : "Each waits for your review."}
      </p>
      {job.heldBack.slice(0, MAX_LISTED).map(({ itemId, text, line, reason }) => (
        <p key={itemId}>
          Line {line}, “{titleOf(text)}”, is held back: <Sentence text={reason} />
        </p>
      ))}
      {job.warnings.map((warning) => (
        <p key={warning}>
          <Sentence text={warning} />
        </p>
      ))}
    </Notice>
  );
}
