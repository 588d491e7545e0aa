import { useEffect, useRef, useState } from "react";
import { Failure } from "../api/client";
import { useLive } from "./live";

export interface Resource<T> {
  value?: T;
  failure?: Failure;
}

/**
 * Loads what `key` names, and again when `version` changes or the daemon comes back.
 * During a reload the old value stays; a value of another key is never returned.
 */
export function useResource<T>(key: string, load: () => Promise<T>, version?: unknown) {
  const [loaded, setLoaded] = useState<Resource<T> & { key?: string }>({});
  const epoch = useLive((live) => live.epoch);
  const latestLoad = useRef(load);
  latestLoad.current = load;

  // biome-ignore lint/correctness/useExhaustiveDependencies: `version` and `epoch` are there to cause a reload.
  useEffect(() => {
    let isWanted = true;
    latestLoad.current().then(
      (value) => isWanted && setLoaded({ key, value }),
      (thrown) =>
        isWanted &&
        setLoaded((old) => ({
          key,
          value: old.key === key ? old.value : undefined,
          failure: Failure.from(thrown),
        })),
    );
    return () => {
      isWanted = false;
    };
  }, [key, version, epoch]);

  const current: Resource<T> = loaded.key === key ? loaded : {};
  /** `replace` is for a value that the caller has just written, and so knows. */
  return { ...current, replace: (value: T) => setLoaded({ key, value }) };
}
