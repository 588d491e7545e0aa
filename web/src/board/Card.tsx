// The rows of a tentacle's card that are not items.
import { ChevronDown, ChevronRight, TriangleAlert } from "lucide-react";
import type { Tentacle } from "../api/types";
import { links } from "../model/route";
import { progressOf } from "../model/status";
import { readPreference, writePreference } from "../state/kept";
import { useLive } from "../state/live";
import { TentacleActions } from "../tentacle/TentacleActions";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { InlineMarkdown } from "../ui/Markdown";
import { Notice, Sentence } from "../ui/Notice";
import { PullLink } from "../ui/PullLink";
import { ProgressBar } from "../ui/Status";
import { indentOf } from "./indent";
import type { Row } from "./rows";

const MAX_LISTED = 5;

export function toggleCollapsed(tentacleId: string) {
  const collapsed = new Set(readPreference<string[]>("collapsed"));
  if (!collapsed.delete(tentacleId)) collapsed.add(tentacleId);
  writePreference("collapsed", [...collapsed]);
}

export function expand(tentacleId: string) {
  if (readPreference<string[]>("collapsed")?.includes(tentacleId)) toggleCollapsed(tentacleId);
}

interface HeaderProps {
  tentacle: Tentacle;
  /** Left out on the tentacle's own page, which already has its name and actions. */
  isCollapsed?: boolean;
}

export function CardHeader({ tentacle, isCollapsed }: HeaderProps) {
  const { tentacleId, displayName, description, linkedPath, vaultFiles, todoDone, todoTotal } = tentacle;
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
        {description && !tentacle.contextError && (
          <p className="clip">
            <InlineMarkdown text={description} />
          </p>
        )}
        {linkedPath && !description.includes(linkedPath) && (
          <p className="clip" title={linkedPath}>
            <Link href={links.files(tentacleId, vaultFiles[0])}>
              <code>{linkedPath}</code>
            </Link>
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

export function SectionHeading({ row: { title, depth } }: { row: Extract<Row, { kind: "section" }> }) {
  const Tag = (["h3", "h4", "h5"] as const)[depth] ?? "h6";
  return (
    <Tag>
      <InlineMarkdown text={title} />
    </Tag>
  );
}

function LineWarning({ tentacle, line, message }: { tentacle: Tentacle; line: number; message: string }) {
  return (
    <p>
      <Link href={`${links.files(tentacle.tentacleId, tentacle.vaultFiles[0])}?line=${line}`}>
        Line {line}
      </Link>
      : <Sentence text={message} />
    </p>
  );
}

export function Stray({ row }: { row: Extract<Row, { kind: "stray" }> }) {
  const { tentacle, stray, line, message, depth } = row;
  return (
    <div className="item stray" style={indentOf(depth)}>
      <TriangleAlert />
      <div className="item-text">
        <InlineMarkdown text={stray.text.replace(/^[-*+] /, "")} />
        <LineWarning tentacle={tentacle} line={line} message={message} />
      </div>
    </div>
  );
}

/** What is wrong with the files, but for stray lines, which are shown in their place. */
export function Problems({ tentacle }: { tentacle: Tentacle }) {
  const errors = [tentacle.error, tentacle.contextError].filter((error) => error !== undefined);
  const warnings = tentacle.warnings?.filter(({ stray }) => !stray) ?? [];
  return (
    <>
      {errors.map((error) => (
        <Notice key={error} kind="failure">
          <Sentence text={error} />
        </Notice>
      ))}
      {tentacle.owedTicks && (
        <Notice>
          <Sentence text={tentacle.owedTicks.note} />
          <div className="meta">
            <PullLink pull={tentacle.owedTicks.pullRequest} />
          </div>
        </Notice>
      )}
      {warnings.length > 0 && (
        <Notice kind="warning">
          {warnings.slice(0, MAX_LISTED).map(({ line, message }) => (
            <LineWarning key={`${line} ${message}`} tentacle={tentacle} line={line} message={message} />
          ))}
          {warnings.length > MAX_LISTED && (
            <p>
              <code>octodeck todo list</code> shows the other {warnings.length - MAX_LISTED}.
            </p>
          )}
        </Notice>
      )}
    </>
  );
}
