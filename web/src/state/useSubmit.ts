import { useRef, useState } from "react";
import { Failure } from "../api/client";

type Action = () => Promise<unknown>;

/** Runs a form's actions one at a time, and keeps the last one's failure for the form to show. */
export function useActions() {
  const [state, setState] = useState<{ isBusy: boolean; failure?: Failure }>({ isBusy: false });
  const isRunning = useRef(false);

  const handlerOf = (action: Action) => async (event?: { preventDefault(): void }) => {
    event?.preventDefault();
    if (isRunning.current) return;
    isRunning.current = true;
    setState({ isBusy: true });
    const failure = await action().then(() => undefined, Failure.from);
    isRunning.current = false;
    setState({ isBusy: false, failure });
  };

  return { ...state, handlerOf };
}

/** The same for a form with one action. */
export function useSubmit(action: Action) {
  const { handlerOf, ...state } = useActions();
  return { ...state, submit: handlerOf(action) };
}
