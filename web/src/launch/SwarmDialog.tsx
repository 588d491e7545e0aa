import { useState } from "react";
import { plural, titleOf } from "../model/format";
import { openDialog } from "../state/dialog";
import { showToast } from "../state/toasts";
import { useTentacle } from "../state/useTentacles";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Select } from "../ui/Fields";
import { FailureNotice, Notice, Sentence, Warnings } from "../ui/Notice";
import { useWorkOptions } from "./options";
import { postSwarm, useSwarmChoice } from "./useSwarmChoice";

const COORDINATORS = {
  "": { label: "Automatic", hint: "Built-in for shell and custom agents." },
  agent: { label: "Agent", hint: "Reviews and accepts for you." },
  builtin: { label: "Built-in", hint: "Costs no tokens; you accept." },
};

function SwarmDialog({ tentacleId }: { tentacleId: string }) {
  const name = useTentacle(tentacleId)?.displayName ?? tentacleId;
  const { fields, notice, request, workspaceMode } = useWorkOptions("swarm", tentacleId);
  const [coordinator, setCoordinator] = useState<keyof typeof COORDINATORS>("");
  const options = { ...request, workspaceMode, coordinator: coordinator || undefined };
  const { rows, warnings, failure, isCurrent, pick } = useSwarmChoice(tentacleId, options);
  const todoItemIds = rows.flatMap(({ item, terminalId }) => (terminalId ? item.id : []));
  const deferred = rows.filter(({ terminalId, reason }) => reason && !terminalId).length;
  const chosenIds = rows.flatMap(({ item, isChosen }) => (isChosen ? item.id : []));

  async function start() {
    const started = await postSwarm(tentacleId, { ...options, todoItemIds });
    const [late] = started.deferred;
    if (late)
      showToast({ text: `${plural(started.deferred.length, "item")} could not start`, hint: late.reason });
  }

  return (
    <FormDialog
      isWide
      title={`Launch a swarm on ${name}`}
      submitLabel={todoItemIds.length ? `Start ${plural(todoItemIds.length, "worker")}` : "Start"}
      canSubmit={isCurrent && todoItemIds.length > 0}
      onSubmit={start}
    >
      {notice}
      <div className="field-grid">
        {fields}
        <Select
          label="Coordinator"
          hint={COORDINATORS[coordinator].hint}
          value={coordinator}
          onChange={setCoordinator}
          options={(["", "agent", "builtin"] as const).map((value) => ({
            value,
            label: COORDINATORS[value].label,
          }))}
        />
      </div>
      <Warnings texts={warnings} />
      {isCurrent && rows.length === 0 && <Notice>This list has no open item. Add one first.</Notice>}
      {rows.length > 0 && (
        <div className="panel picks">
          <div className="panel-header">
            <span role="status">
              {todoItemIds.length} to start, {deferred} deferred
            </span>
            <Button kind="quiet" disabled={chosenIds.length === 0} action={() => pick(chosenIds, false)}>
              Choose none
            </Button>
          </div>
          <p className="muted">
            A swarm is one batch: a deferred item never starts later. Run list goes on to those.
          </p>
          {rows.map(({ item, isChosen, terminalId, reason }) => (
            <label key={item.id}>
              <input
                type="checkbox"
                className="tick"
                checked={isChosen}
                onChange={() => pick([item.id], !isChosen)}
              />
              <span>{titleOf(item.text)}</span>
              {terminalId && <small className="starts">Starts as {terminalId}</small>}
              {!terminalId && reason && (
                <small>
                  Deferred: <Sentence text={reason} />
                </small>
              )}
            </label>
          ))}
        </div>
      )}
      <FailureNotice failure={failure} />
    </FormDialog>
  );
}

export const openSwarm = (tentacleId: string) => openDialog(<SwarmDialog tentacleId={tentacleId} />);
