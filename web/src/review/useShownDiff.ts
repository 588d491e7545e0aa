import { useState } from "react";
import { api, dataOf } from "../api/client";
import type { Diff, Run } from "../api/types";
import { useResource } from "../state/useResource";

const hasSameFiles = (a: Diff, b: Diff) => JSON.stringify(a.files) === JSON.stringify(b.files);

/** Whether `latest` can take the place of `shown` with nothing changing under a reader. */
const replacesQuietly = (shown: Diff | undefined, latest: Diff) =>
  !shown || (!shown.commit && shown.files.length === 0) || hasSameFiles(shown, latest);

/** The diff on the page. Once a person may be reading it, newer work waits until they ask for it. */
export function useShownDiff(run: Run) {
  const [chosenSince, setSince] = useState<string>();
  const since = run.open ? chosenSince : undefined;
  const [held, setHeld] = useState<{ since?: string; diff: Diff }>();
  const { value: latest, failure } = useResource(
    `${run.runId} ${run.commit} ${run.timeline.length} ${since}`,
    () => dataOf(api.GET("/api/runs/{id}/diff", { params: { path: { id: run.runId }, query: { since } } })),
  );
  const shown = held?.since === since ? held?.diff : undefined;
  const isDue = latest && (!run.open || replacesQuietly(shown, latest));
  if (isDue && latest !== shown) setHeld({ since, diff: latest });

  return {
    diff: shown,
    failure,
    /** The commit of an earlier review, if the diff starts there. */
    since,
    setSince,
    showNewer: latest && !isDue ? () => setHeld({ since, diff: latest }) : undefined,
    /** The page has the run's present work. If no diff can be had at all, to accept is the person's call. */
    isCurrent: shown ? shown === latest : Boolean(failure),
  };
}

export type ShownDiff = ReturnType<typeof useShownDiff>;
