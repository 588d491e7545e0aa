import { Search } from "lucide-react";
import { type KeyboardEvent, useMemo, useState } from "react";
import { flushSync } from "react-dom";
import { useRecordHits } from "../record/search";
import { closeDialog } from "../state/dialog";
import { attempt } from "../state/toasts";
import { Modal } from "../ui/Dialog";
import type { MenuEntry } from "../ui/Menu";
import { type Findable, ranked } from "./ranking";

export type Command = MenuEntry & Findable;

const MAX_SHOWN = 50;

function run(command: Command) {
  // Closing gives the focus back, which must not undo what the command does with it.
  flushSync(closeDialog);
  attempt(command.action);
}

const reveal = (option: HTMLElement | null) => void option?.scrollIntoView({ block: "nearest" });

export function Palette({ commands }: { commands: Command[] }) {
  const [query, setQuery] = useState("");
  const [chosen, setChosen] = useState(0);
  const all = useMemo(() => commands.map((command, id) => ({ ...command, id })), [commands]);
  const known = useMemo(() => ranked(all, query).slice(0, MAX_SHOWN), [all, query]);
  // Last, so that their coming moves nothing that is about to be chosen.
  const hits = useRecordHits(query).map((hit, index): (typeof all)[number] => ({
    ...hit,
    id: all.length + index,
  }));
  const found = [...known, ...hits];

  function onKeyDown(event: KeyboardEvent) {
    const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
    const current = found[chosen];
    if (!current || event.nativeEvent.isComposing) return;
    if (step !== undefined) setChosen((chosen + step) % found.length);
    else if (event.key === "Enter") run(current);
    else return;
    event.preventDefault();
  }

  return (
    <Modal label="Command palette" className="palette">
      <div className="palette-search">
        <Search />
        <input
          role="combobox"
          aria-label="Search commands, items and records"
          aria-expanded={found.length > 0}
          aria-controls="commands"
          aria-activedescendant={found.length ? `command-${chosen}` : undefined}
          placeholder="Search commands, items and records"
          value={query}
          onChange={(event) => {
            setQuery(event.target.value);
            setChosen(0);
          }}
          onKeyDown={onKeyDown}
        />
      </div>
      <div id="commands" className="menu" role="listbox" aria-label="Commands" hidden={!found.length}>
        {found.map((command, index) => (
          <button
            key={command.id}
            id={`command-${index}`}
            ref={index === chosen ? reveal : undefined}
            type="button"
            role="option"
            tabIndex={-1}
            aria-selected={index === chosen}
            onPointerMove={() => setChosen(index)}
            onClick={() => run(command)}
          >
            <command.icon />
            <span className="clip">{command.label}</span>
            {command.detail && <small>{command.detail}</small>}
            {command.shortcut && <kbd aria-hidden>{command.shortcut}</kbd>}
          </button>
        ))}
      </div>
      {!found.length && <p className="palette-empty">Nothing matches.</p>}
    </Modal>
  );
}
