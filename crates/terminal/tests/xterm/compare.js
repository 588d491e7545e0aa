// Compares two xterm.js terminals: one that saw all of a program's output, and one that attached late.

import assert from "node:assert/strict";
import unicode from "@xterm/addon-unicode11";
import xterm from "@xterm/headless";
import { Holder } from "./holder.js";

const ATTRIBUTES = ["Bold", "Dim", "Italic", "Underline", "Inverse", "Invisible", "Strikethrough"];

class Emulator {
  title = "";

  constructor(cols, rows) {
    this.terminal = new xterm.Terminal({ cols, rows, scrollback: 5000, allowProposedApi: true, logLevel: "off" });
    this.terminal.loadAddon(new unicode.Unicode11Addon());
    this.terminal.unicode.activeVersion = "11";
    this.terminal.onTitleChange((title) => {
      this.title = title;
    });
  }

  write(bytes) {
    return new Promise((resolve) => this.terminal.write(Buffer.from(bytes), resolve));
  }

  async play(viewer) {
    for (const { type, payload } of viewer.messages.splice(0)) {
      if (type === "size") this.terminal.resize(payload.readUInt16BE(0), payload.readUInt16BE(2));
      else await this.write(payload);
    }
  }

  state() {
    const { buffer, modes, options, _core: core } = this.terminal;
    const { synchronizedOutputMode: _passing, ...lastingModes } = modes;
    return {
      screen: buffer.active.type,
      normal: this.#rows(buffer.normal),
      alternate: this.#rows(buffer.alternate),
      cursor: [buffer.active.cursorX, buffer.active.cursorY],
      cursorHidden: core.coreService.isCursorHidden,
      cursorStyle: core.coreService.decPrivateModes.cursorStyle ?? options.cursorStyle,
      region: [core.buffer.scrollTop, core.buffer.scrollBottom],
      mouseEncoding: core.coreMouseService.activeEncoding,
      modes: lastingModes,
      title: this.title,
    };
  }

  #rows(buffer) {
    return Array.from({ length: buffer.length }, (_, y) => {
      const line = buffer.getLine(y);
      let [row, pen] = ["", "0:0"];
      for (let x = 0; x < this.terminal.cols; x++) {
        const cell = line.getCell(x);
        const style = this.#style(cell);
        row += `${style === pen ? "" : `<${style}>`}${cell.getChars() || (cell.getWidth() ? " " : "")}`;
        pen = style;
      }
      // The mark only matters where a reflow would join this row to text above it.
      const hasTextAbove = y > 0 && buffer.type === "normal" && buffer.getLine(y - 1).translateToString().trim();
      return `${hasTextAbove && line.isWrapped ? "+" : "|"}${row}`;
    });
  }

  #style(cell) {
    const extended = cell.hasExtendedAttrs() ? cell.extended : {};
    return [
      `${cell.getFgColorMode() + Math.max(cell.getFgColor(), 0)}:${cell.getBgColorMode() + Math.max(cell.getBgColor(), 0)}`,
      ...ATTRIBUTES.filter((name) => cell[`is${name}`]()),
      cell.isUnderline() && `${cell.getUnderlineStyle() || 1}/${cell.getUnderlineColor()}`,
      extended.urlId && this.terminal._core._oscLinkService.getLinkData(extended.urlId)?.uri,
    ]
      .filter(Boolean)
      .join(" ");
  }
}

/**
 * Prints `before`, attaches a viewer, and prints `after`, which brings out state that no cell shows.
 * `unfinished` is the start of a sequence that is cut by the attach, and `resize` happens just before it.
 */
export async function assertRestored({ cols = 20, rows = 6, before, unfinished = "", resize, after = "" }) {
  const holder = await Holder.start({ cols, rows });
  try {
    const [direct, late] = [new Emulator(cols, rows), new Emulator(80, 24)];
    await late.write("what an earlier\r\nconnection left\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[41m");
    await Promise.all([direct.write(before), holder.print(before, unfinished)]);
    if (resize) {
      direct.terminal.resize(...resize);
      await holder.resize(...resize);
    }
    const viewer = await holder.attach();
    await late.play(viewer);
    assert.deepEqual(late.state(), direct.state());

    await Promise.all([direct.write(unfinished), direct.write(after), holder.print(after)]);
    await late.play(viewer);
    assert.deepEqual(late.state(), direct.state());
    return [late, direct];
  } finally {
    await holder.end();
  }
}
