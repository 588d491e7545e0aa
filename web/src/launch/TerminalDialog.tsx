import { useState } from "react";
import { api, dataOf } from "../api/client";
import type { NewTerminal } from "../api/types";
import { links } from "../model/route";
import { navigate } from "../state/address";
import { closeDialog, openDialog } from "../state/dialog";
import { useTextDraft } from "../state/kept";
import { caughtUp } from "../state/live";
import { useTentacles } from "../state/useTentacles";
import { FormDialog } from "../ui/Dialog";
import { Field, Select, TextArea, TextField } from "../ui/Fields";
import { useWorkOptions } from "./options";

export async function startTerminal(body: NewTerminal) {
  const { terminalId } = await dataOf(api.POST("/api/terminals", { body }));
  await caughtUp((world) => world.terminals.has(terminalId));
  // Behind an open dialog the terminal could not take the focus.
  closeDialog();
  navigate(links.terminals(terminalId));
}

function TerminalDialog({ on }: { on: string }) {
  const { fields, notice, request, workspaceMode } = useWorkOptions("terminal");
  const tentacles = useTentacles().map(({ tentacleId, displayName }) => ({
    value: tentacleId,
    label: displayName,
  }));
  const [tentacleId, setTentacleId] = useState(on);
  const [name, setName] = useState("");
  const [prompt, setPrompt] = useTextDraft("first-prompt");
  const takesPrompt = request.agentProvider !== "shell";

  async function start() {
    await startTerminal({
      ...request,
      workspaceMode,
      tentacleId: tentacleId || undefined,
      name: name.trim() || undefined,
      initialPrompt: (takesPrompt && prompt.trim()) || undefined,
    });
    if (takesPrompt) setPrompt("");
  }

  return (
    <FormDialog title="New terminal" submitLabel="Start terminal" onSubmit={start}>
      {notice}
      <div className="field-grid">
        {fields}
        <Select
          label="Tentacle"
          value={tentacleId}
          onChange={setTentacleId}
          options={[{ value: "", label: "None" }, ...tentacles]}
        />
        <TextField label="Name" placeholder="Optional" value={name} onChange={setName} />
      </div>
      {takesPrompt && (
        <Field label="First prompt">
          {(control) => (
            <TextArea {...control} rows={3} placeholder="Optional" value={prompt} onChange={setPrompt} />
          )}
        </Field>
      )}
    </FormDialog>
  );
}

export const openNewTerminal = (tentacleId = "") => openDialog(<TerminalDialog on={tentacleId} />);
