import { useState } from "react";
import { api, dataOf, withId } from "../api/client";
import type { Job, JobRequest } from "../api/types";
import { plural, titleOf } from "../model/format";
import { RUN_STATUS } from "../model/status";
import { openDialog } from "../state/dialog";
import { useLive } from "../state/live";
import { useTentacle } from "../state/useTentacles";
import { FormDialog } from "../ui/Dialog";
import { Select } from "../ui/Fields";
import { FailureNotice, Notice, Warnings } from "../ui/Notice";
import { Order } from "./Order";
import { useWorkOptions } from "./options";
import { useBounds } from "./useBounds";
import { useDryRun } from "./useDryRun";

function TakenOver({ job: { runIds, accept } }: { job: Job }) {
  const runs = useLive((live) => live.runs);
  if (runIds.length === 0) return null;
  return (
    <Notice kind={accept ? "warning" : "info"}>
      It takes over {plural(runIds.length, "earlier run")}
      {accept && ", and merges what they have done without your review"}:
      {runIds
        .flatMap((runId) => runs.get(runId) ?? [])
        .map(({ runId, itemText, state, reason }) => (
          <p key={runId}>
            “{titleOf(itemText)}” ({RUN_STATUS[state].label.toLowerCase()})
            {accept && state === "review" && reason && " still waits for you"}
          </p>
        ))}
    </Notice>
  );
}

/** It opens with the choices of the list's last job, wherever that was started. */
function RunListDialog({ tentacleId }: { tentacleId: string }) {
  const name = useTentacle(tentacleId)?.displayName ?? tentacleId;
  const project = useLive((live) => live.project);
  const last = useLive((live) => live.jobs.get(tentacleId));
  const { fields, notice, request, hasCheck, hasReviewer, hasOtherGate } = useWorkOptions(
    "list",
    tentacleId,
    last,
  );
  const bounds = useBounds(last?.bounds);
  const [pace, setPace] = useState(last?.parallel && last.parallel > 1 ? `${last.parallel}` : "");
  const [chosenAccepter, setAccepter] = useState<"person" | "daemon">();
  // Leave to merge without review was given for the last job's check and reviewer, and for no others.
  const accepter = chosenAccepter ?? (last?.accept && !hasOtherGate ? "daemon" : "person");
  const [failedRuns, setFailedRuns] = useState<"leave" | "retry">("leave");
  const hasFailed = useLive((live) =>
    [...live.runs.values()].some((run) => run.tentacleId === tentacleId && run.state === "failed"),
  );
  const paces = Array.from({ length: Math.min(project?.maxChildren ?? 1, 64) }, (_, index) =>
    index
      ? { value: `${index + 1}`, label: `${index + 1} at a time` }
      : { value: "", label: "One by one, in order" },
  );
  const body = {
    ...request,
    ...bounds.request,
    parallel: pace ? Number(pace) : undefined,
    accept: accepter === "daemon",
    retryFailed: failedRuns === "retry",
  };
  const send = (body: JobRequest) =>
    dataOf(api.POST("/api/deck/tentacles/{id}/run", { ...withId(tentacleId), body }));
  const { answer: preview, failure, isCurrent } = useDryRun(tentacleId, { ...body, dryRun: true }, send);

  return (
    <FormDialog
      isWide
      title={`Run all of ${name}`}
      submitLabel="Run the list"
      canSubmit={isCurrent}
      onSubmit={() => send(body)}
    >
      <p className="muted">
        The daemon works through every open item, each in its own worktree, and goes on when this page is
        closed.
      </p>
      {notice}
      <div className="field-grid">
        {fields}
        <Select label="Pace" value={pace} onChange={setPace} options={paces} />
        <Select
          label="Accept"
          value={accepter}
          onChange={setAccepter}
          options={[
            { value: "person", label: "After my review" },
            {
              value: "daemon",
              label: hasReviewer
                ? "When the reviewer approves"
                : hasCheck
                  ? "When the check passes"
                  : "Without review",
            },
          ]}
        />
        {hasFailed && (
          <Select
            label="Failed runs"
            value={failedRuns}
            onChange={setFailedRuns}
            options={[
              { value: "leave", label: "Leave them" },
              { value: "retry", label: "Try them again" },
            ]}
          />
        )}
        {bounds.fields}
      </div>
      <FailureNotice failure={failure} />
      {preview && !failure && (
        <>
          <Warnings texts={preview.warnings} />
          <TakenOver job={preview} />
          <Order turns={preview.order ?? []} />
        </>
      )}
    </FormDialog>
  );
}

export const openRunList = (tentacleId: string) => openDialog(<RunListDialog tentacleId={tentacleId} />);
