import { GitPullRequestArrow, OctagonX, Pencil, Square, Trash2 } from "lucide-react";
import { useState } from "react";
import { api, dataOf, withId } from "../api/client";
import type { Run, Terminal } from "../api/types";
import { plural } from "../model/format";
import { links } from "../model/route";
import { hasEnded, isRunning } from "../model/status";
import { ResumeButton } from "../review/runActions";
import { showRemoved } from "../review/savedWork";
import { navigate } from "../state/address";
import { openDialog } from "../state/dialog";
import { useLive } from "../state/live";
import { showToast } from "../state/toasts";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { TextField } from "../ui/Fields";
import { Menu } from "../ui/Menu";
import { Notice } from "../ui/Notice";
import { familyOf } from "./tree";
import { useDescription } from "./useDescription";

function Name({ terminal }: { terminal: Terminal }) {
  const { title, status } = useDescription(terminal);
  return (
    <li>
      {title} <small>{status.label}</small>
    </li>
  );
}

const Names = ({ terminals }: { terminals: Terminal[] }) => (
  <ul className="quoted">
    {terminals.map((terminal) => (
      <Name key={terminal.terminalId} terminal={terminal} />
    ))}
  </ul>
);

async function prune() {
  const {
    prunedTerminalIds,
    keptTerminalIds = [],
    savedRefs = [],
  } = await dataOf(api.POST("/api/terminals/prune"));
  showRemoved(`Removed ${plural(prunedTerminalIds.length, "terminal")}`, savedRefs);
  if (keptTerminalIds.length === 0) return;
  showToast({
    text: `Kept ${keptTerminalIds.join(", ")}`,
    hint: "An open run needs the conversation or its messages. Resume or discard the run first.",
  });
}

function PruneDialog() {
  const terminals = useLive((live) => live.terminals);
  return (
    <FormDialog isDestructive title="Clear the ended terminals?" submitLabel="Clear" onSubmit={prune}>
      <Names terminals={[...terminals.values()].filter(hasEnded)} />
      <p className="muted">
        Their screens and messages go. One whose conversation or messages an open run needs is kept.
      </p>
    </FormDialog>
  );
}

export const openPrune = () => openDialog(<PruneDialog />);

function RenameDialog({ terminal }: { terminal: Terminal }) {
  const [name, setName] = useState(terminal.tentacleName);
  const rename = () => api.PATCH("/api/terminals/{id}", { ...withId(terminal.terminalId), body: { name } });
  return (
    <FormDialog title="Rename the terminal" submitLabel="Rename" onSubmit={rename}>
      <TextField label="Name" data-autofocus required value={name} onChange={setName} />
    </FormDialog>
  );
}

function DeleteDialog({ terminal: { terminalId, createdAt } }: { terminal: Terminal }) {
  const terminals = useLive((live) => live.terminals);
  // Another terminal may take the id while this dialog is open.
  const isThere = terminals.get(terminalId)?.createdAt === createdAt;
  async function remove() {
    const { response } = await api.DELETE("/api/terminals/{id}", withId(terminalId));
    showRemoved(`Deleted ${terminalId}`, response.headers.get("Octodeck-Saved-Refs")?.split(/,\s*/) ?? []);
    navigate(links.terminals(), { replace: true });
  }
  return (
    <FormDialog
      isDestructive
      title={`Delete ${terminalId}?`}
      submitLabel="Delete"
      canSubmit={isThere}
      onSubmit={remove}
    >
      {isThere ? (
        <Names terminals={familyOf(terminals.values(), terminalId)} />
      ) : (
        <Notice>It is gone already.</Notice>
      )}
      <p className="muted">
        Each of these stops, and its run is discarded. Unmerged work is first saved under
        refs/octodeck/saved/.
      </p>
    </FormDialog>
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
          {
            label: "Delete",
            icon: Trash2,
            isDestructive: true,
            action: () => openDialog(<DeleteDialog terminal={terminal} />),
          },
        ]}
      />
    </>
  );
}
