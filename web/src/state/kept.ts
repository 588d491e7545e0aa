// State that is shared by key, and outlives its component and a reload.
import { useCallback, useSyncExternalStore } from "react";
import { local, session } from "./storage";

function keptIn(storage: typeof local) {
  const values = new Map<string, unknown>();
  const listeners = new Set<() => void>();
  return {
    subscribe(listener: () => void) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    read<T>(key: string): T | undefined {
      if (!values.has(key)) values.set(key, storage.read(key));
      return values.get(key) as T | undefined;
    },
    write(key: string, value: unknown) {
      values.set(key, value);
      storage.write(key, value);
      for (const listener of listeners) listener();
    },
  };
}

const drafts = keptIn(session);
const preferences = keptIn(local);

function useKept<T>(store: typeof drafts, key: string): [T | undefined, (value: T | undefined) => void] {
  const value = useSyncExternalStore(store.subscribe, () => store.read<T>(key));
  return [value, useCallback((next) => store.write(key, next), [store, key])];
}

export const { read: readDraft, write: writeDraft } = drafts;
export const { read: readPreference, write: writePreference } = preferences;

/** What a person has typed and not yet sent. It belongs to one tab. */
export const useDraft = <T>(key: string) => useKept<T>(drafts, key);

export const usePreference = <T>(key: string) => useKept<T>(preferences, key);

export function useTextDraft(key: string): [string, (text: string) => void] {
  const [text = "", setText] = useDraft<string>(key);
  return [text, (next) => setText(next || undefined)];
}
