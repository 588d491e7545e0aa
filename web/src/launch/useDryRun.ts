import { useMemo } from "react";
import type { Item } from "../api/types";
import { useLive } from "../state/live";
import { useResource } from "../state/useResource";
import { useTentacle } from "../state/useTentacles";

/**
 * What the daemon would do with a request. It is asked again when the list or one of its runs moves on.
 * Meanwhile the last answer stays, and `isCurrent` says whether it was to this very request.
 */
export function useDryRun<Body, Answer>(
  tentacleId: string,
  body: Body,
  ask: (body: Body, items: Item[]) => Promise<Answer>,
) {
  const items = useTentacle(tentacleId)?.todoItems;
  const states = useLive((live) => items?.map(({ runId }) => runId && live.runs.get(runId)?.state).join());
  const request = JSON.stringify(body);
  const version = useMemo(() => [request, items, states], [request, items, states]);
  const load = async () => ({ request, answer: await ask(body, items ?? []) });
  const { value, failure } = useResource(tentacleId, load, version);
  return { answer: value?.answer, failure, isCurrent: !failure && value?.request === request };
}
