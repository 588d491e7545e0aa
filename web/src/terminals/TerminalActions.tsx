import { GitPullRequestArrow, OctagonX, Pencil, Square, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, dataOf, withId } from "../api/client";
import type { Run, Terminal } from "../api/types";
import { plural } from "../model/format";
import { links } from "../model/route";
import { isRunning } from "../model/status";
import { ResumeButton } from "../review/runActions";
import { navigate } from "../state/address";
import { openDialog } from "../state/dialog";
import { showToast } from "../state/toasts";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { TextField } from "../ui/Fields";
import { Menu } from "../ui/Menu";

const savedHint = (refs?: string | null) => (refs ? `Unmerged work is saved as \`${refs}\`.` : undefined);

export async function pruneTerminals() {
  const { prunedTerminalIds, savedRefs } = await dataOf(api.POST("/api/terminals/prune"));
  showToast({
    text: `Removed ${plural(prunedTerminalIds.length, "terminal")}`,
    hint: savedHint(savedRefs?.join(", ")),
  });
}

function RenameDialog({ terminal }: { terminal: Terminal }) {
  const [name, setName] = useState(terminal.tentacleName);
  const rename = () => api.PATCH("/api/terminals/{id}", { ...withId(terminal.terminalId), body: { name } });
  return (
    <FormDialog title="Rename the terminal" submitLabel="Rename" onSubmit={rename}>
      <TextField label="Name" data-autofocus required value={name} onChange={setName} />
    </FormDialog>
  );
}

function openDelete(terminalId: string) {
  async function remove() {
    const { response } = await api.DELETE("/api/terminals/{id}", withId(terminalId));
    showToast({
      text: `Deleted ${terminalId}`,
      hint: savedHint(response.headers.get("Octodeck-Saved-Refs")),
    });
    navigate(links.terminals(), { replace: true });
  }
  openDialog(
    <FormDialog isDestructive title={`Delete ${terminalId}?`} submitLabel="Delete" onSubmit={remove}>
      <p className="muted">
        It stops, with any terminals under it, and their runs are discarded. Unmerged work is first saved
        under refs/octodeck/saved/.
      </p>
    </FormDialog>,
  );
}

export function TerminalActions({ terminal, run }: { terminal: Terminal; run?: Run }) {
  const { terminalId } = terminal;
  const end = (how: "stop" | "kill") => () => api.POST(`/api/terminals/{id}/${how}`, withId(terminalId));
  const isInReview = run?.state === "review";
  return (
    <>
      {run && <ResumeButton run={run} />}
      {run && (
        <Button
          kind={isInReview ? "primary" : "plain"}
          icon={GitPullRequestArrow}
          action={() => navigate(links.review(run.runId))}
        >
          {isInReview ? "Review" : "Changes"}
        </Button>
      )}
      <Menu
        label="Terminal actions"
        entries={[
          terminal.role === "free" && {
            label: "Rename",
            icon: Pencil,
            action: () => openDialog(<RenameDialog terminal={terminal} />),
          },
          isRunning(terminal) && { label: "Stop", icon: Square, action: end("stop") },
          isRunning(terminal) && { label: "Kill", icon: OctagonX, action: end("kill") },
          { label: "Delete", icon: Trash2, isDestructive: true, action: () => openDelete(terminalId) },
        ]}
      />
    </>
  );
}
