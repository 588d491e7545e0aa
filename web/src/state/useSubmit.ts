import { useRef, useState } from "react";
import { Failure } from "../api/client";

/** Runs an action once at a time, and keeps its failure for the form to show. */
export function useSubmit(action: () => Promise<unknown>) {
  const [state, setState] = useState<{ isBusy: boolean; failure?: Failure }>({ isBusy: false });
  const isRunning = useRef(false);

  async function submit(event?: { preventDefault(): void }) {
    event?.preventDefault();
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    const failure = await action().then(() => undefined, Failure.from);
    isRunning.current = false;
    setState({ isBusy: false, failure });
  }

  return { ...state, submit };
}
