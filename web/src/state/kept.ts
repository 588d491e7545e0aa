// State that is shared by key, and outlives its component and a reload.
import { useCallback, useSyncExternalStore } from "react";
import { useLive } from "./live";
import { local, onWriteInOtherTab, session } from "./storage";

function keptIn(storage: typeof local, scope = () => "") {
  const values = new Map<string, unknown>();
  const unstored = new Set<string>();
  const listeners = new Set<() => void>();
  function announce() {
    for (const listener of listeners) listener();
  }
  return {
    hasUnstored: () => unstored.size > 0,
    subscribe(listener: () => void) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    read<T>(name: string, root?: string): T | undefined {
      const key = (root === undefined ? scope() : `${root}:`) + name;
      if (!values.has(key)) values.set(key, storage.read(key));
      return values.get(key) as T | undefined;
    },
    write(name: string, value: unknown) {
      const key = scope() + name;
      values.set(key, value);
      if (storage.write(key, value) || value === undefined) unstored.delete(key);
      else unstored.add(key);
      announce();
    },
    reread(key: string) {
      if (!unstored.has(key) && values.delete(key)) announce();
    },
  };
}

/** Projects take turns on one port, and so share one origin's storage. */
const inProject = () => `${useLive.getState().project?.root}:`;

const drafts = keptIn(local, inProject);
const tabState = keptIn(session, inProject);
const preferences = keptIn(local);

/** Follows what other tabs keep, and asks before this one closes on a draft that storage refused. */
export function guardDrafts() {
  onWriteInOtherTab(drafts.reread);
  onWriteInOtherTab(preferences.reread);
  addEventListener("beforeunload", (event) => drafts.hasUnstored() && event.preventDefault());
}

function useKept<T>(store: typeof drafts, key: string): [T | undefined, (value: T | undefined) => void] {
  const value = useSyncExternalStore(store.subscribe, () => store.read<T>(key));
  return [value, useCallback((next) => store.write(key, next), [store, key])];
}

export const { read: readDraft, write: writeDraft } = drafts;
export const { read: readTabState, write: writeTabState } = tabState;
export const { read: readPreference, write: writePreference } = preferences;

/** What a person has typed and not yet sent. Every tab shows the same, and it outlives them all. */
export const useDraft = <T>(key: string) => useKept<T>(drafts, key);

/** What belongs to one tab, such as which editor is open. */
export const useTabState = <T>(key: string) => useKept<T>(tabState, key);

export const usePreference = <T>(key: string) => useKept<T>(preferences, key);

export function useTextDraft(key: string): [string, (text: string) => void] {
  const [text = "", setText] = useDraft<string>(key);
  return [text, (next) => setText(next || undefined)];
}
