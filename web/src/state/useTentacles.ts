import { useMemo } from "react";
import { useLive } from "./live";

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** Every tentacle, in an order that does not depend on when it appeared. */
export function useTentacles() {
  const tentacles = useLive((live) => live.tentacles);
  return useMemo(
    () => [...tentacles.values()].sort((a, b) => byName(a.displayName, b.displayName)),
    [tentacles],
  );
}

export const useTentacle = (id: string) => useLive((live) => live.tentacles.get(id));
