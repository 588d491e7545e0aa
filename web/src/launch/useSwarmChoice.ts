import { useState } from "react";
import { api, dataOf, withId } from "../api/client";
import type { SwarmRequest } from "../api/types";
import { useTentacle } from "../state/useTentacles";
import { useDryRun } from "./useDryRun";

/** A swarm starts far fewer than this, and from the top. */
const MAX_OFFERED = 200;

export const postSwarm = (tentacleId: string, body: SwarmRequest) =>
  dataOf(api.POST("/api/deck/tentacles/{id}/swarm", { ...withId(tentacleId), body }));

/** A swarm's dry run, by item id. With no `body`, nothing is asked. */
const useSwarmPreview = (tentacleId: string, body: SwarmRequest | undefined) =>
  useDryRun(tentacleId, body, async (body, items) => {
    if (!body) return undefined;
    const { workers, deferred, warnings = [] } = await postSwarm(tentacleId, { ...body, dryRun: true });
    // The daemon may have read a newer list. Its event is then on the way, and brings another dry run.
    const known = workers.filter(({ todoIndex, todoText }) => items[todoIndex]?.text === todoText);
    const idAt = (index: number) => items[index]?.id ?? "";
    return {
      terminalIds: new Map(known.map(({ todoIndex, terminalId }) => [idAt(todoIndex), terminalId])),
      reasons: new Map(deferred.map(({ todoIndex, reason }) => [idAt(todoIndex), reason])),
      warnings,
    };
  });

/** The daemon's own choice of items, as the person has changed it, and what would become of each. */
export function useSwarmChoice(tentacleId: string, options: SwarmRequest) {
  const items = useTentacle(tentacleId)?.todoItems ?? [];
  const [picks, setPicks] = useState<ReadonlyMap<string, boolean>>(new Map());
  const unasked = useSwarmPreview(tentacleId, options);
  const { terminalIds, reasons } = unasked.answer ?? {};
  const offered = items
    .filter(
      ({ id, done, optional, inProgress }) =>
        terminalIds?.has(id) || reasons?.has(id) || (!done && (optional || inProgress)),
    )
    .slice(0, MAX_OFFERED);

  // To name an item is to overrule the daemon's guard against doing merged work again, so a deferred one starts unticked.
  const todoItemIds = offered.map(({ id }) => id).filter((id) => picks.get(id) ?? terminalIds?.has(id));
  const isChanged = picks.size > 0;
  // To the daemon, an empty choice means every item.
  const named = useSwarmPreview(
    tentacleId,
    isChanged && todoItemIds.length ? { ...options, todoItemIds } : undefined,
  );
  const { answer = unasked.answer, failure, isCurrent } = isChanged ? named : unasked;

  const rows = offered.map((item) => {
    const isChosen = todoItemIds.includes(item.id);
    const terminalId = isChosen ? answer?.terminalIds.get(item.id) : undefined;
    return { item, isChosen, terminalId, reason: (isChosen ? answer?.reasons : reasons)?.get(item.id) };
  });
  return {
    rows,
    warnings: answer?.warnings ?? [],
    failure: unasked.failure ?? failure,
    isCurrent: isCurrent && unasked.isCurrent,
    pick: (ids: string[], isPicked: boolean) =>
      setPicks(new Map([...picks, ...ids.map((id) => [id, isPicked] as const)])),
  };
}
