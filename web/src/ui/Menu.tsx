import { Ellipsis, type LucideIcon } from "lucide-react";
import { type KeyboardEvent, useLayoutEffect, useRef, useState } from "react";
import { attempt } from "../state/toasts";
import { Button } from "./Button";

export interface MenuEntry {
  label: string;
  icon: LucideIcon;
  action: () => unknown;
  shortcut?: string;
  isDestructive?: boolean;
}

interface Props {
  label: string;
  entries: (MenuEntry | false | undefined)[];
  tabIndex?: number;
}

const MARGIN = 6;

export function Menu({ label, entries, tabIndex }: Props) {
  const [isOpen, setOpen] = useState(false);
  const trigger = useRef<HTMLButtonElement>(null);
  const menu = useRef<HTMLDivElement>(null);

  useLayoutEffect(() => {
    if (!isOpen || !menu.current || !trigger.current) return;
    menu.current.showPopover();
    const anchor = trigger.current.getBoundingClientRect();
    const { offsetWidth, offsetHeight, style } = menu.current;
    const fitsBelow = anchor.bottom + offsetHeight + 2 * MARGIN < innerHeight;
    style.top = `${fitsBelow ? anchor.bottom + MARGIN : Math.max(MARGIN, anchor.top - offsetHeight - MARGIN)}px`;
    style.left = `${Math.max(MARGIN, anchor.right - offsetWidth)}px`;
    menu.current.querySelector("button")?.focus();
  }, [isOpen]);

  function close() {
    trigger.current?.focus();
    setOpen(false);
  }

  function onKeyDown(event: KeyboardEvent<HTMLElement>) {
    const buttons = [...event.currentTarget.querySelectorAll("button")];
    const at = buttons.indexOf(event.target as HTMLButtonElement);
    const next = { ArrowDown: (at + 1) % buttons.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
    if (next !== undefined) buttons.at(next)?.focus();
    else if (event.key === "Escape" || event.key === "Tab") close();
    else return;
    event.preventDefault();
  }

  return (
    <>
      <Button
        ref={trigger}
        icon={Ellipsis}
        label={label}
        tabIndex={tabIndex}
        aria-haspopup="menu"
        aria-expanded={isOpen}
        action={() => setOpen(!isOpen)}
      />
      {isOpen && (
        <div
          ref={menu}
          popover="auto"
          role="menu"
          className="menu"
          aria-label={label}
          onKeyDown={onKeyDown}
          onToggle={(event) => event.newState === "closed" && setOpen(false)}
        >
          {entries.map(
            (entry) =>
              entry && (
                <button
                  key={entry.label}
                  type="button"
                  role="menuitem"
                  className={entry.isDestructive ? "destructive" : undefined}
                  onClick={() => {
                    close();
                    attempt(entry.action);
                  }}
                >
                  <entry.icon />
                  {entry.label}
                  {entry.shortcut && <kbd aria-hidden>{entry.shortcut}</kbd>}
                </button>
              ),
          )}
        </div>
      )}
    </>
  );
}
