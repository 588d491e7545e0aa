import { useState } from "react";
import { api, withId } from "../api/client";
import { openDialog } from "../state/dialog";
import { useLive } from "../state/live";
import { useTentacle } from "../state/useTentacles";
import { FormDialog } from "../ui/Dialog";
import { Select } from "../ui/Fields";
import { Notice } from "../ui/Notice";
import { useWorkOptions } from "./options";

function RunListDialog({ tentacleId }: { tentacleId: string }) {
  const name = useTentacle(tentacleId)?.displayName ?? tentacleId;
  const project = useLive((live) => live.project);
  const { fields, notice, request } = useWorkOptions("list");
  const [pace, setPace] = useState("");
  const [accepter, setAccepter] = useState<"person" | "daemon">("person");
  const paces = Array.from({ length: Math.min(project?.maxChildren ?? 1, 64) }, (_, index) =>
    index
      ? { value: `${index + 1}`, label: `${index + 1} at a time` }
      : { value: "", label: "One by one, in order" },
  );
  const body = { ...request, parallel: pace ? Number(pace) : undefined, accept: accepter === "daemon" };
  const start = () => api.POST("/api/deck/tentacles/{id}/run", { ...withId(tentacleId), body });

  return (
    <FormDialog title={`Run all of ${name}`} submitLabel="Run the list" onSubmit={start}>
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
            { value: "daemon", label: project?.check ? "When the check passes" : "Without review" },
          ]}
        />
      </div>
      {accepter === "daemon" && !project?.check && (
        <Notice kind="warning">
          No <code>check</code> is set in <code>.octodeck/config.toml</code>, so whatever a worker reports is
          merged.
        </Notice>
      )}
    </FormDialog>
  );
}

export const openRunList = (tentacleId: string) => openDialog(<RunListDialog tentacleId={tentacleId} />);
