import type { TerminalClientMessage, TerminalServerMessage } from "../api/types";

/** The part of an emulator that a link drives. */
export interface Display {
  write(data: Uint8Array | string, whenDrawn?: () => void): void;
  resize(cols: number, rows: number): void;
}

export interface LinkOptions {
  open: () => WebSocket;
  /** With more than this still to draw, the link skips ahead. */
  maxBacklogBytes: number;
  /** How long it then leaves the page in peace. */
  restMs: number;
  onState?: (state: LinkState) => void;
}

export type LinkState = "connecting" | "live" | "ended";

type Frame = string | Uint8Array<ArrayBuffer>;

const RETRY_MS = 1000;
/** A long paste goes in pieces, which stay under the daemon's limit even when JSON escapes every character. */
const INPUT_CHUNK = /[\s\S]{1,32768}/gu;

/**
 * Joins a display to a terminal's socket, and keeps them joined.
 *
 * A browser cannot push back on a socket, so a program that prints faster than the page draws would fill
 * its memory. The link then hangs up, lets the display finish, and connects again to get the present screen.
 */
export class TerminalLink {
  private socket?: WebSocket;
  private timer?: ReturnType<typeof setTimeout>;
  private state: LinkState = "connecting";
  /** What was typed while skipping ahead: Ctrl-C matters most during a flood. */
  private unsent?: Frame[];
  private isClosed = false;

  constructor(
    private readonly display: Display,
    private readonly options: LinkOptions,
  ) {
    this.connect();
  }

  type(text: string) {
    for (const data of text.match(INPUT_CHUNK) ?? []) this.send({ type: "input", data });
  }

  /** For what is not text, such as a mouse report in the old encoding: one byte to a character. */
  typeBytes(bytes: string) {
    this.sendFrame(Uint8Array.from(bytes, (byte) => byte.charCodeAt(0)));
  }

  resize(cols: number, rows: number) {
    this.send({ type: "resize", cols, rows });
  }

  /** Attaches again to a terminal that had ended and has been resumed. */
  revive() {
    if (this.state === "ended") this.connect();
  }

  close() {
    this.isClosed = true;
    this.hangUp();
  }

  private send(message: TerminalClientMessage) {
    this.sendFrame(JSON.stringify(message));
  }

  private sendFrame(frame: Frame) {
    if (this.socket?.readyState === 1) this.socket.send(frame);
    else this.unsent?.push(frame);
  }

  private enter(state: LinkState) {
    this.state = state;
    this.options.onState?.(state);
  }

  private hangUp() {
    clearTimeout(this.timer);
    if (this.socket) Object.assign(this.socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.socket = undefined;
  }

  private connectAfter(milliseconds: number) {
    if (!this.isClosed) this.timer = setTimeout(() => this.connect(), milliseconds);
  }

  private connect() {
    this.hangUp();
    if (this.state === "ended") this.enter("connecting");
    const socket = this.options.open();
    this.socket = socket;
    socket.binaryType = "arraybuffer";
    let backlog = 0;
    let hasHistory = false;

    socket.onopen = () => {
      for (const message of this.unsent ?? []) socket.send(message);
      this.unsent = undefined;
    };
    socket.onclose = () => {
      if (this.state === "ended") return;
      // Keys typed into a dead link must not arrive minutes later, in whatever is on the screen by then.
      this.unsent = undefined;
      this.enter("connecting");
      this.connectAfter(RETRY_MS);
    };
    socket.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      if (typeof data === "string") return this.obey(JSON.parse(data));
      if (backlog > this.options.maxBacklogBytes) return this.skipAhead();
      // The history is exempt, or a long one would be skipped for ever.
      const cost = hasHistory ? data.byteLength : 0;
      backlog += cost;
      this.display.write(new Uint8Array(data), () => {
        backlog -= cost;
      });
      if (!hasHistory) this.enter("live");
      hasHistory = true;
    };
  }

  private obey(message: TerminalServerMessage) {
    // Output that is still queued was made for the old size.
    if (message.type === "size")
      this.display.write("", () => this.display.resize(message.cols, message.rows));
    if (message.type === "exit") this.enter("ended");
  }

  private skipAhead() {
    this.hangUp();
    this.unsent = [];
    this.display.write("", () => this.connectAfter(this.options.restMs));
  }
}
