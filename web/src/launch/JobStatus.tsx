import { Play, Square, X } from "lucide-react";
import { useMemo } from "react";
import { api, withId } from "../api/client";
import type { Job } from "../api/types";
import { plural, titleOf } from "../model/format";
import { usePreference } from "../state/kept";
import { useLive } from "../state/live";
import { Button } from "../ui/Button";
import { Notice, Sentence } from "../ui/Notice";
import { TermsLine } from "../ui/TermsLine";
import { openRunList } from "./RunListDialog";

const MAX_UNFOLDED = 5;
const MAX_DISMISSED = 200;

const useDismissed = () => usePreference<string[]>("dismissed-jobs");

/** By tentacle, the jobs that run, and those that left items undone until a person dismisses them. */
export function useShownJobs() {
  const jobs = useLive((live) => live.jobs);
  const tentacles = useLive((live) => live.tentacles);
  const [dismissed] = useDismissed();
  return useMemo(() => {
    const isShown = ({ jobId, tentacleId, state, reason }: Job) =>
      state === "running" ||
      (reason &&
        !dismissed?.includes(jobId) &&
        tentacles.get(tentacleId)?.todoItems.some((item) => !item.done));
    return new Map([...jobs].filter(([, job]) => isShown(job)));
  }, [jobs, tentacles, dismissed]);
}

function HeldBack({ items }: { items: Job["heldBack"] }) {
  const lines = items.map(({ itemId, text, line, reason }) => (
    <p key={itemId}>
      Line {line}, “{titleOf(text)}”: <Sentence text={reason} />
    </p>
  ));
  return (
    items.length > 0 && (
      <details className="held-back" open={items.length <= MAX_UNFOLDED}>
        <summary>{plural(items.length, "item")} held back</summary>
        {lines}
      </details>
    )
  );
}

function Actions({ job: { jobId, tentacleId, state } }: { job: Job }) {
  const [dismissed = [], setDismissed] = useDismissed();
  if (state === "running") {
    return (
      <Button icon={Square} action={() => api.DELETE("/api/deck/tentacles/{id}/run", withId(tentacleId))}>
        Stop
      </Button>
    );
  }
  return (
    <>
      <Button icon={Play} action={() => openRunList(tentacleId)}>
        Run again
      </Button>
      <Button
        icon={X}
        label="Dismiss"
        action={() => setDismissed([...dismissed, jobId].slice(-MAX_DISMISSED))}
      />
    </>
  );
}

export function JobStatus({ job }: { job: Job }) {
  const isRunning = job.state === "running";
  return (
    <Notice kind={job.reason ? "warning" : "info"} actions={<Actions job={job} />}>
      <p>
        <strong>{isRunning ? "Running the list." : "The list is not finished."}</strong>{" "}
        {job.reason && <Sentence text={job.reason} />}{" "}
        {isRunning && `${plural(job.remaining, "item")} still to start.`}
      </p>
      <p className="muted">
        {job.agent}, {job.parallel ?? "one"} at a time, into <code>{job.baseBranch}</code>,{" "}
        {job.accept ? "without review" : "after your review"}. <TermsLine terms={job.terms} />.
      </p>
      {isRunning &&
        job.warnings.map((warning) => (
          <p key={warning}>
            <Sentence text={warning} />
          </p>
        ))}
      <HeldBack items={job.heldBack} />
    </Notice>
  );
}
