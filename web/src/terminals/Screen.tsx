import type { SearchAddon } from "@xterm/addon-search";
import { ChevronDown, ChevronUp, Search, X } from "lucide-react";
import { use, useEffect, useRef, useState } from "react";
import type { Terminal } from "../api/types";
import { isRunning } from "../model/status";
import { areKeysTaken, useShortcuts } from "../state/useShortcuts";
import { Button } from "../ui/Button";
import { Notice, Sentence } from "../ui/Notice";
import { fontLoaded } from "./emulator";
import type { LinkState } from "./link";
import { openSession, type Session } from "./session";

const MARKS = {
  matchBackground: "#54491f",
  activeMatchBackground: "#8a6a12",
  matchOverviewRuler: "#54491f",
  activeMatchColorOverviewRuler: "#8a6a12",
};

const takeFocus = (input: HTMLInputElement | null) => input?.focus();

function Finder({ search, onClose }: { search: SearchAddon; onClose: () => void }) {
  const [query, setQuery] = useState("");
  const [{ resultIndex, resultCount }, setResults] = useState({ resultIndex: -1, resultCount: 0 });
  useEffect(() => {
    const listener = search.onDidChangeResults(setResults);
    return () => listener.dispose();
  }, [search]);

  const find = (direction: "findNext" | "findPrevious") => search[direction](query, { decorations: MARKS });
  function close() {
    search.clearDecorations();
    onClose();
  }

  return (
    <div className="finder">
      <input
        ref={takeFocus}
        aria-label="Find in the terminal"
        placeholder="Find"
        value={query}
        onChange={({ target }) => {
          setQuery(target.value);
          search.findPrevious(target.value, { decorations: MARKS });
        }}
        onKeyDown={(event) => {
          if (event.key === "Enter") find(event.shiftKey ? "findNext" : "findPrevious");
          if (event.key === "Escape") close();
        }}
      />
      <small className="figure" role="status">
        {query && (resultCount ? `${resultIndex + 1} of ${resultCount}` : "No match")}
      </small>
      <Button icon={ChevronUp} label="Previous match" action={() => find("findPrevious")} />
      <Button icon={ChevronDown} label="Next match" action={() => find("findNext")} />
      <Button icon={X} label="Close the search" action={close} />
    </div>
  );
}

/** What a phone's keyboard lacks. */
const TOUCH_KEYS = { Esc: "\x1b", Tab: "\t", "↑": "\x1b[A", "↓": "\x1b[B", Enter: "\r", "Ctrl-C": "\x03" };

export default function Screen({
  terminal,
  takesFocus = true,
}: {
  terminal: Terminal;
  takesFocus?: boolean;
}) {
  use(fontLoaded);
  const { terminalId } = terminal;
  const parent = useRef<HTMLDivElement>(null);
  const [session, setSession] = useState<Session>();
  const [state, setState] = useState<LinkState>("connecting");
  const [isFinding, setFinding] = useState(false);
  const wantsFocus = useRef(takesFocus);

  useEffect(() => {
    if (!parent.current) return;
    const opened = openSession(parent.current, terminalId, {
      onState: setState,
      onFind: () => setFinding(true),
      onLeave: () => document.getElementById("main")?.focus(),
    });
    setSession(opened);
    if (wantsFocus.current && !areKeysTaken(parent.current)) opened.emulator.focus();
    return opened.close;
  }, [terminalId]);

  // A resumed terminal runs again under the same id. The delay lets the news of a real end arrive first.
  const running = isRunning(terminal);
  useEffect(() => {
    if (!running || state !== "ended") return;
    const timer = setTimeout(() => session?.link.revive(), 300);
    return () => clearTimeout(timer);
  }, [running, state, session]);

  useShortcuts({ Enter: () => session?.emulator.focus(), "/": () => setFinding(true) });
  function stopFinding() {
    setFinding(false);
    session?.emulator.focus();
  }

  return (
    <section className="screen" aria-label={`Terminal ${terminalId}`} data-state={state}>
      {terminal.reason && (
        <Notice kind="warning">
          <strong>It has not started.</strong> <Sentence text={terminal.reason} />
        </Notice>
      )}
      <div ref={parent} className="screen-cells" />
      <div className="screen-tools">
        {state === "connecting" && !terminal.reason && <small role="status">Connecting…</small>}
        {session && isFinding ? (
          <Finder search={session.search} onClose={stopFinding} />
        ) : (
          <Button icon={Search} label="Find" action={() => setFinding(true)} />
        )}
      </div>
      <div className="touch-keys">
        {Object.entries(TOUCH_KEYS).map(([name, keys]) => (
          <Button key={name} action={() => session?.press(keys)}>
            {name}
          </Button>
        ))}
      </div>
    </section>
  );
}
