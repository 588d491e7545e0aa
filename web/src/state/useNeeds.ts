import { useMemo } from "react";
import { needsOf } from "../model/attention";
import { useLive } from "./live";

export function useNeeds() {
  const runs = useLive((live) => live.runs);
  const terminals = useLive((live) => live.terminals);
  const jobs = useLive((live) => live.jobs);
  const tentacles = useLive((live) => live.tentacles);
  return useMemo(() => needsOf({ runs, terminals, jobs, tentacles }), [runs, terminals, jobs, tentacles]);
}
