import { create } from "zustand";
import { Failure } from "../api/client";

export interface Toast {
  id: number;
  text: string;
  hint?: string;
  /** A failure stays until it is dismissed. */
  isFailure?: boolean;
  action?: { label: string; run: () => unknown };
}

const MAX_SHOWN = 4;
const SHOWN_MS = 8000;
let lastId = 0;

export const useToasts = create<Toast[]>(() => []);

export function dismissToast(id: number) {
  useToasts.setState((toasts) => toasts.filter((toast) => toast.id !== id), true);
}

export function showToast(toast: Omit<Toast, "id">) {
  const id = ++lastId;
  const others = useToasts.getState().filter((other) => other.text !== toast.text);
  useToasts.setState([...others, { ...toast, id }].slice(-MAX_SHOWN), true);
  if (!toast.isFailure) setTimeout(() => dismissToast(id), SHOWN_MS);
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
