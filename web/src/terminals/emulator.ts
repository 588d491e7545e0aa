import "@xterm/xterm/css/xterm.css";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal as Emulator, type ITerminalOptions } from "@xterm/xterm";
import { API } from "../api/scope";
import { openSocket } from "../api/token";

const FONT = '"JetBrains Mono Variable", ui-monospace, Menlo, Consolas, monospace';

/** Dark in both of the deck's themes, since programs choose their colours once, for every viewer. */
const THEME = {
  background: "#111218",
  foreground: "#dfe1e8",
  cursor: "#dfe1e8",
  selectionBackground: "#7d74ee66",
  black: "#2a2c37",
  red: "#f7768e",
  green: "#6fd39a",
  yellow: "#edc265",
  blue: "#7aa7ff",
  magenta: "#bf9cf9",
  cyan: "#68d4e4",
  white: "#c9ccd6",
  brightBlack: "#868b9e",
  brightRed: "#ff9aac",
  brightGreen: "#97e6b8",
  brightYellow: "#f7d791",
  brightBlue: "#a3c2ff",
  brightMagenta: "#d6bdff",
  brightCyan: "#9be6f1",
  brightWhite: "#ffffff",
};

/** Cells are measured once, so the font has to be there first. Without it, the fallback does. */
export const fontLoaded = document.fonts.load(`13px ${FONT}`).catch(() => []);

export function openEmulator(parent: HTMLElement, options: ITerminalOptions): Emulator {
  const emulator = new Emulator({
    allowProposedApi: true,
    fontFamily: FONT,
    fontSize: 13,
    lineHeight: 1.1,
    theme: THEME,
    ...options,
  });
  emulator.loadAddon(new Unicode11Addon());
  emulator.unicode.activeVersion = "11";
  emulator.open(parent);
  return emulator;
}

export const terminalSocket = (terminalId: string, query = "") =>
  openSocket(`${API}/api/terminals/${encodeURIComponent(terminalId)}/ws?format=binary${query}`);

function hasGraphicsCard(): boolean {
  const context = document
    .createElement("canvas")
    .getContext("webgl2", { failIfMajorPerformanceCaveat: true });
  context?.getExtension("WEBGL_lose_context")?.loseContext();
  return context !== null;
}

/** Switches to the faster renderer where it is faster. Whenever it fails, the plain one carries on. */
export async function accelerate(emulator: Emulator) {
  if (!hasGraphicsCard()) return;
  try {
    const webgl = new (await import("@xterm/addon-webgl")).WebglAddon();
    webgl.onContextLoss(() => webgl.dispose());
    if (emulator.element?.isConnected) emulator.loadAddon(webgl);
  } catch (error) {
    console.warn("The terminal draws without WebGL", error);
  }
}
