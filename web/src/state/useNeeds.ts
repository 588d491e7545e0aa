import { useMemo } from "react";
import { needsOf } from "../model/attention";
import { useLive } from "./live";

export function useNeeds() {
  const runs = useLive((live) => live.runs);
  const terminals = useLive((live) => live.terminals);
  return useMemo(() => needsOf({ runs, terminals }), [runs, terminals]);
}
