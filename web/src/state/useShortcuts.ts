import { useEffect, useRef } from "react";
import { showToast } from "./toasts";

/** Keys are named as in `j`, `?`, `Alt+ArrowUp`, `Mod+k` (Control or Command), or `g b` for two in turn. */
export type Shortcuts = Record<string, (() => unknown) | undefined>;

type Key = Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "altKey">;

export const MOD = /Mac|iPhone|iPad/.test(navigator.userAgent) ? "⌘" : "Ctrl";

export function keyName({ key, ctrlKey, metaKey, altKey }: Key): string {
  return `${ctrlKey || metaKey ? "Mod+" : ""}${altKey ? "Alt+" : ""}${key}`;
}

const TEXT_FIELDS = "textarea, select, input:not([type=checkbox], [type=radio])";
const OVERLAYS = "dialog[open], :popover-open";

/** What arrives late must leave the focus to a field, and to a dialog or menu that it is not part of. */
export const areKeysTaken = (newcomer: Element | null = null) =>
  document.activeElement?.matches(TEXT_FIELDS) ||
  [...document.querySelectorAll(OVERLAYS)].some((overlay) => !overlay.contains(newcomer));

const active = new Set<{ current: Shortcuts }>();
let followsLeader = false;

/** The box that a person is typing in, until they or the page put the focus elsewhere. */
let typingIn: Element | undefined;

function noteFocus({ target }: Event) {
  // A dialog closes only when it is asked to.
  const isBox = target instanceof Element && target.matches(TEXT_FIELDS) && !target.closest("dialog");
  typingIn = isBox ? target : undefined;
}
for (const type of ["focusin", "pointerdown", "popstate"]) addEventListener(type, noteFocus, true);

addEventListener("keydown", (event) => {
  const target = event.target instanceof Element ? event.target : document.body;
  let name = keyName(event);
  if (name === "Escape") typingIn = undefined;
  else if (typingIn?.isConnected === false && name !== "Mod+k") {
    if (name.length === 1)
      showToast({ text: "The box that you typed in has closed. Esc turns shortcuts back on." });
    return;
  } else if (target.isConnected) noteFocus(event);

  if (event.defaultPrevented || document.querySelector(OVERLAYS)) return;
  if (target.matches(TEXT_FIELDS) && name !== "Mod+k") return;
  if ((name === "Enter" || name === " ") && target.matches("a, button, input, summary")) return;

  if (followsLeader) name = `g ${name}`;
  followsLeader = name === "g";
  const action = [...active].map((shortcuts) => shortcuts.current[name]).find(Boolean);
  if (!action) return;
  event.preventDefault();
  // A held key may walk a list, but must not accept or delete its way through one.
  if (!event.repeat || /^(j|k|Arrow\w+)$/.test(name)) action();
});

/** Keys that work while the component is shown, except in a text field, a dialog or a terminal. */
export function useShortcuts(shortcuts: Shortcuts) {
  const latest = useRef(shortcuts);
  latest.current = shortcuts;
  useEffect(() => {
    active.add(latest);
    return () => void active.delete(latest);
  }, []);
}

/** The keys that walk a list. */
export const stepKeys = (step: (by: 1 | -1) => void): Shortcuts => ({ j: () => step(1), k: () => step(-1) });

/** The keys that walk the page's elements of one kind, moving the focus to each one's `target`. */
export const focusKeys = (kind: string, target: string) =>
  stepKeys((by) => {
    const all = [...document.querySelectorAll(kind)];
    const next = all[all.findIndex((one) => one.contains(document.activeElement)) + by];
    next?.querySelector<HTMLElement>(target)?.focus();
  });
