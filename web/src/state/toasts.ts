import { create } from "zustand";
import { Failure } from "../api/client";

export interface Toast {
  id: number;
  text: string;
  /** With a hint or a failure to read, a toast stays until it is dismissed. */
  hint?: string;
  /** Shown under the hint, to be copied. */
  commands?: string[];
  isFailure?: boolean;
  action?: { label: string; run: () => unknown };
}

const MAX_SHOWN = 4;
const SHOWN_MS = 6000;
const SHOWN_WITH_ACTION_MS = 60_000;
let lastId = 0;

export const useToasts = create<Toast[]>(() => []);

export function dismissToast(id: number) {
  useToasts.setState((toasts) => toasts.filter((toast) => toast.id !== id), true);
}

export function showToast(toast: Omit<Toast, "id">) {
  const id = ++lastId;
  const others = useToasts
    .getState()
    .filter((other) => other.text !== toast.text && !(other.action && toast.action));
  useToasts.setState([...others, { ...toast, id }].slice(-MAX_SHOWN), true);
  if (toast.isFailure || toast.hint) return;
  setTimeout(() => dismissToast(id), toast.action ? SHOWN_WITH_ACTION_MS : SHOWN_MS);
}

/** Runs an action that has no place of its own to show a failure. Resolves to whether it worked. */
export async function attempt(action: () => unknown): Promise<boolean> {
  try {
    await action();
    return true;
  } catch (thrown) {
    const { message, hint } = Failure.from(thrown);
    showToast({ text: message, hint, isFailure: true });
    return false;
  }
}
