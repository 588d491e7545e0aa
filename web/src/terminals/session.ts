// A terminal that a person types in: its size, keys, links and search.
import { FitAddon } from "@xterm/addon-fit";
import { SearchAddon } from "@xterm/addon-search";
import { WebLinksAddon } from "@xterm/addon-web-links";
import type { Terminal as Emulator } from "@xterm/xterm";
import { accelerate, openEmulator, terminalSocket } from "./emulator";
import { type LinkState, TerminalLink } from "./link";

const SCROLLBACK_LINES = 5000;
const MAX_SIZE = { cols: 1000, rows: 500 };
const MAX_BACKLOG_BYTES = 2 << 20;
const RESIZE_SETTLE_MS = 80;

interface Handlers {
  onState: (state: LinkState) => void;
  onFind: () => void;
  onLeave: () => void;
}

function openLink(_: MouseEvent, address: string) {
  if (/^https?:\/\//i.test(address)) window.open(address, "_blank", "noopener,noreferrer");
}

/** A program can make a link's text say anything, so the person is shown where it leads. */
const openHiddenLink = (event: MouseEvent, address: string) =>
  confirm(`Open ${address}?`) && openLink(event, address);

/** What the deck does with a key, if the program is not to get it. */
function ownKey(event: KeyboardEvent, emulator: Emulator, link: TerminalLink, handlers: Handlers) {
  const key = event.key.toLowerCase();
  const isCommand = event.metaKey || (event.ctrlKey && event.shiftKey);
  if (event.ctrlKey && key === "]") return handlers.onLeave;
  if (isCommand && key === "f") return handlers.onFind;
  if (key === "c" && (isCommand || (event.ctrlKey && emulator.hasSelection()))) {
    return () => {
      // Unlike the clipboard API, this also works on a page that is not served over HTTPS.
      document.execCommand("copy");
      emulator.clearSelection();
    };
  }
  // Agents read this as a line break in their prompt.
  if (key === "enter" && event.shiftKey) return () => link.type("\x1b\r");
  return undefined;
}

export function openSession(parent: HTMLElement, terminalId: string, handlers: Handlers) {
  const emulator = openEmulator(parent, {
    scrollback: SCROLLBACK_LINES,
    linkHandler: { activate: openHiddenLink },
  });
  const [fitter, search] = [new FitAddon(), new SearchAddon()];
  for (const addon of [fitter, search, new WebLinksAddon(openLink)]) emulator.loadAddon(addon);

  let hasEnded = false;
  /** The daemon's size is the true one, so a live terminal is asked to change and then follows. */
  function fit() {
    const wanted = fitter.proposeDimensions();
    if (!wanted?.cols || !wanted.rows) return;
    const [cols, rows] = [Math.min(wanted.cols, MAX_SIZE.cols), Math.min(wanted.rows, MAX_SIZE.rows)];
    if (cols === emulator.cols && rows === emulator.rows) return;
    if (hasEnded) emulator.resize(cols, rows);
    else link.resize(cols, rows);
  }

  const link = new TerminalLink(emulator, {
    open: () => terminalSocket(terminalId),
    maxBacklogBytes: MAX_BACKLOG_BYTES,
    restMs: 0,
    onState(state) {
      hasEnded = state === "ended";
      emulator.write(hasEnded ? "\x1b[?25l" : "", fit);
      handlers.onState(state);
    },
  });
  emulator.onData((text) => link.type(text));
  emulator.onBinary((bytes) => link.typeBytes(bytes));
  emulator.attachCustomKeyEventHandler((event) => {
    const action = ownKey(event, emulator, link, handlers);
    if (!action) return true;
    event.preventDefault();
    if (event.type === "keydown") action();
    return false;
  });

  let settling: number | undefined;
  const observer = new ResizeObserver(() => {
    clearTimeout(settling);
    settling = window.setTimeout(fit, RESIZE_SETTLE_MS);
  });
  observer.observe(parent);
  // Of several viewers, the one that is being typed in sets the size.
  emulator.textarea?.addEventListener("focus", fit);
  accelerate(emulator).then(fit);

  /** Types a key that is not on the keyboard. A program such as `less` asks for another form of the arrows. */
  function press(keys: string) {
    link.type(emulator.modes.applicationCursorKeysMode ? keys.replace("\x1b[", "\x1bO") : keys);
  }

  function close() {
    clearTimeout(settling);
    observer.disconnect();
    link.close();
    emulator.dispose();
  }
  return { emulator, link, search, press, close };
}

export type Session = ReturnType<typeof openSession>;
