import { useDeferredValue, useState } from "react";
import { api, dataOf, withId } from "../api/client";
import type { Item } from "../api/types";
import { plural, titleOf } from "../model/format";
import { openDialog } from "../state/dialog";
import { useResource } from "../state/useResource";
import { useTentacle } from "../state/useTentacles";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Select } from "../ui/Fields";

import { FailureNotice, Notice, Sentence } from "../ui/Notice";
import { swarmCandidates } from "./candidates";
import { useWorkOptions } from "./options";

/** A swarm starts far fewer than this, and from the top. */
const MAX_OFFERED = 200;

const COORDINATORS = {
  "": { label: "Automatic", hint: "Built-in for shell and custom agents." },
  agent: { label: "Agent", hint: "Reviews and accepts for you." },
  builtin: { label: "Built-in", hint: "Costs no tokens; you accept." },
};

function SwarmDialog({ tentacleId }: { tentacleId: string }) {
  const tentacle = useTentacle(tentacleId);
  const { fields, notice, request, workspaceMode } = useWorkOptions("swarm");
  const [coordinator, setCoordinator] = useState<keyof typeof COORDINATORS>("");
  const candidates = swarmCandidates(tentacle?.todoItems ?? []).slice(0, MAX_OFFERED);
  const offered = candidates.map(({ item }) => item);
  const [picks, setPicks] = useState<ReadonlyMap<string, boolean>>(new Map());
  const chosen = candidates.flatMap(({ item, startsUnasked }) =>
    (picks.get(item.id) ?? startsUnasked) ? item : [],
  );
  const isChosen = (item: Item) => chosen.includes(item);

  const body = {
    ...request,
    workspaceMode,
    coordinator: coordinator || undefined,
    // Naming an item also overrides the daemon's guard against doing merged work again.
    todoItemIds: picks.size ? chosen.map(({ id }) => id) : undefined,
  };
  const send = (dryRun: boolean) =>
    dataOf(api.POST("/api/deck/tentacles/{id}/swarm", { ...withId(tentacleId), body: { ...body, dryRun } }));
  // An empty choice would mean every item to the daemon.
  const { value: preview, failure } = useResource(
    "preview",
    async () => (chosen.length ? send(true) : undefined),
    useDeferredValue(JSON.stringify([body, chosen.map(({ index }) => index)])),
  );
  const shown = failure || !chosen.length ? undefined : preview;

  function outcome(item: Item) {
    const worker = shown?.workers.find(({ todoIndex }) => todoIndex === item.index);
    const deferred = shown?.deferred.find(({ todoIndex }) => todoIndex === item.index);
    if (!isChosen(item)) return null;
    if (worker) return <small className="starts">Starts as {worker.terminalId}</small>;
    return (
      deferred && (
        <small>
          Deferred: <Sentence text={deferred.reason} />
        </small>
      )
    );
  }

  const pickAll = (isPicked: boolean) => setPicks(new Map(offered.map(({ id }) => [id, isPicked])));
  return (
    <FormDialog
      isWide
      title={`Launch a swarm on ${tentacle?.displayName ?? tentacleId}`}
      submitLabel={shown?.workers.length ? `Start ${plural(shown.workers.length, "worker")}` : "Start"}
      canSubmit={chosen.length > 0 && shown?.workers.length !== 0}
      onSubmit={() => send(false)}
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
      {offered.length === 0 ? (
        <Notice>This list has no open item. Add one first.</Notice>
      ) : (
        <div className="panel picks">
          <div className="panel-header">
            <span role="status">
              {shown
                ? `${shown.workers.length} to start, ${shown.deferred.length} deferred`
                : `${chosen.length} chosen`}
            </span>
            <Button kind="quiet" action={() => pickAll(chosen.length < offered.length)}>
              {chosen.length < offered.length ? "Choose all" : "Choose none"}
            </Button>
          </div>
          {offered.map((item) => (
            <label key={item.id}>
              <input
                type="checkbox"
                className="tick"
                checked={isChosen(item)}
                onChange={() => setPicks(new Map(picks).set(item.id, !isChosen(item)))}
              />
              <span>{titleOf(item.text)}</span>
              {outcome(item)}
            </label>
          ))}
        </div>
      )}
      <FailureNotice failure={failure} />
    </FormDialog>
  );
}

export const openSwarm = (tentacleId: string) => openDialog(<SwarmDialog tentacleId={tentacleId} />);
