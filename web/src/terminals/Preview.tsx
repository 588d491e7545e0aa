import { use, useEffect, useRef, useState } from "react";
import { fontLoaded, openEmulator, terminalSocket } from "./emulator";
import { TerminalLink } from "./link";

/** Twenty previews share the page, so a flooding one soon drops to a picture a second. */
const MAX_BACKLOG_BYTES = 64 << 10;
const REST_MS = 1000;
/** Smaller than this cannot be read, so the right of a wide terminal is cut off instead. */
const MIN_SCALE = 0.68;

function watch(frame: HTMLElement, cells: HTMLElement, terminalId: string) {
  const emulator = openEmulator(cells, { scrollback: 0, disableStdin: true, cursorInactiveStyle: "none" });
  const link = new TerminalLink(emulator, {
    open: () => terminalSocket(terminalId, "&view=1"),
    maxBacklogBytes: MAX_BACKLOG_BYTES,
    restMs: REST_MS,
  });

  /** Shrinks the screen into the frame, with its last written line in view. */
  function place() {
    const { active } = emulator.buffer;
    let usedRows = emulator.rows;
    while (
      usedRows > 1 &&
      !active
        .getLine(usedRows - 1)
        ?.translateToString()
        .trim()
    )
      usedRows -= 1;
    const scale = Math.min(1, Math.max(MIN_SCALE, frame.clientWidth / cells.offsetWidth));
    const rowHeight = (cells.offsetHeight / emulator.rows) * scale;
    const overflow = usedRows * rowHeight - frame.clientHeight;
    cells.style.transform = `translateY(${-Math.max(0, Math.ceil(overflow / rowHeight)) * rowHeight}px) scale(${scale})`;
  }
  emulator.onRender(place);
  const observer = new ResizeObserver(place);
  observer.observe(frame);

  return () => {
    observer.disconnect();
    link.close();
    emulator.dispose();
  };
}

/** A small live picture of a terminal. It neither types nor resizes, and is connected only while in view. */
export default function Preview({ terminalId }: { terminalId: string }) {
  use(fontLoaded);
  const frame = useRef<HTMLDivElement>(null);
  const cells = useRef<HTMLDivElement>(null);
  const [isInView, setInView] = useState(false);

  useEffect(() => {
    const observer = new IntersectionObserver((entries) =>
      setInView(entries.at(-1)?.isIntersecting ?? false),
    );
    if (frame.current) observer.observe(frame.current);
    return () => observer.disconnect();
  }, []);

  useEffect(() => {
    if (isInView && frame.current && cells.current) return watch(frame.current, cells.current, terminalId);
  }, [isInView, terminalId]);

  return (
    <div ref={frame} className="preview-frame" inert>
      <div ref={cells} className="preview-cells" />
    </div>
  );
}
