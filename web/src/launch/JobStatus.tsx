import { Play, Square, X } from "lucide-react";
import { useMemo } from "react";
import { api, withId } from "../api/client";
import type { Job } from "../api/types";
import { dateTime, dollars, plural, titleOf } from "../model/format";
import { canRunAgain } from "../model/status";
import { usePreference } from "../state/kept";
import { useLive } from "../state/live";
import { Button } from "../ui/Button";
import { Notice, Sentence } from "../ui/Notice";
import { TermsLine } from "../ui/TermsLine";
import { openRunList } from "./RunListDialog";

const MAX_UNFOLDED = 5;
const MAX_DISMISSED = 200;

const TITLES = {
  running: "Running the list.",
  waiting: "The list waits.",
  finished: "The list has been run.",
  stopped: "The list was stopped.",
};

const useDismissed = () => usePreference<string[]>("dismissed-jobs");

/** By tentacle, the jobs that have not ended, and those that left items undone until a person dismisses them. */
export function useShownJobs() {
  const jobs = useLive((live) => live.jobs);
  const tentacles = useLive((live) => live.tentacles);
  const [dismissed] = useDismissed();
  return useMemo(() => {
    const isShown = ({ jobId, tentacleId, endedAt, reason, proposals }: Job) =>
      !endedAt ||
      ((reason || proposals.length > 0) &&
        !dismissed?.includes(jobId) &&
        tentacles.get(tentacleId)?.todoItems.some((item) => !item.done));
    return new Map([...jobs].filter(([, job]) => isShown(job)));
  }, [jobs, tentacles, dismissed]);
}

function ItemList({
  title,
  items,
}: {
  title: string;
  items: (Job["proposals"][number] & Partial<Job["heldBack"][number]>)[];
}) {
  if (items.length === 0) return null;
  return (
    <details className="job-items" open={items.length <= MAX_UNFOLDED}>
      <summary>
        {plural(items.length, "item")} {title}
      </summary>
      {items.map(({ itemId, text, line, reason }) => (
        <p key={itemId}>
          {line && `Line ${line}, `}“{titleOf(text)}”{reason && <Sentence text={`: ${reason}`} />}
        </p>
      ))}
    </details>
  );
}

function Actions({ job }: { job: Job }) {
  const { jobId, tentacleId } = job;
  const [dismissed = [], setDismissed] = useDismissed();
  return (
    <>
      {canRunAgain(job) && (
        <Button icon={Play} action={() => openRunList(tentacleId)}>
          Run again
        </Button>
      )}
      {job.endedAt ? (
        <Button
          icon={X}
          label="Dismiss"
          action={() => setDismissed([...dismissed, jobId].slice(-MAX_DISMISSED))}
        />
      ) : (
        <Button icon={Square} action={() => api.DELETE("/api/deck/tentacles/{id}/run", withId(tentacleId))}>
          Stop
        </Button>
      )}
    </>
  );
}

function spending({ bounds: { maxItems, maxCost, until }, costUsd }: Job): string {
  const bounds = [
    maxItems && plural(maxItems, "item"),
    maxCost && dollars(maxCost),
    until && dateTime(until),
  ].filter(Boolean);
  return [
    bounds.length && `It stops at ${bounds.join(" or ")}.`,
    costUsd && `It has cost ${dollars(costUsd)}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

export function JobStatus({ job }: { job: Job }) {
  return (
    <Notice kind={job.reason ? "warning" : "info"} actions={<Actions job={job} />}>
      <p>
        <strong>{TITLES[job.state]}</strong> {job.reason && <Sentence text={job.reason} />}{" "}
        {job.state === "running" && `${plural(job.remaining, "item")} still to start.`}
      </p>
      <p className="muted">
        With {job.agent}, {job.parallel ?? "one"} at a time, into <code>{job.baseBranch}</code>,{" "}
        {job.accept ? "without review" : "after your review"}. <TermsLine terms={job.terms} />.{" "}
        {spending(job)}
      </p>
      {!job.endedAt &&
        job.warnings.map((warning) => (
          <p key={warning}>
            <Sentence text={warning} />
          </p>
        ))}
      <ItemList title="held back" items={job.heldBack} />
      <ItemList title="for you to do" items={job.forPerson ?? []} />
      <ItemList title="proposed by workers, for the next run" items={job.proposals} />
    </Notice>
  );
}
