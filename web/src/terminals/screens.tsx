// The emulator is as large as the rest of the deck, so it is loaded when a terminal is first shown.
import { lazy } from "react";
import type { Terminal } from "../api/types";
import { hasEnded } from "../model/status";
import { Boundary } from "../ui/Boundary";
import { Sentence } from "../ui/Notice";

const Screen = lazy(() => import("./Screen"));
const Preview = lazy(() => import("./Preview"));

export function LazyScreen(props: { terminal: Terminal; takesFocus?: boolean }) {
  const { terminalId, createdAt } = props.terminal;
  return (
    <div className="terminal-box">
      <Boundary>
        <Screen key={`${terminalId} ${createdAt}`} {...props} />
      </Boundary>
    </div>
  );
}

export function LazyPreview({ terminal }: { terminal: Terminal }) {
  const { terminalId, lifecycleState, startedAt, reason, runId } = terminal;
  return (
    <div className="terminal-box preview">
      {/* Attaching would start it. */}
      {lifecycleState === "registered" ? (
        <div className="loading">
          <p>
            <Sentence
              text={reason ?? (runId ? "Its workspace is being prepared." : "It starts when you open it.")}
            />
          </p>
        </div>
      ) : (
        <Boundary>
          <Preview key={`${startedAt} ${hasEnded(terminal)}`} terminalId={terminalId} />
        </Boundary>
      )}
    </div>
  );
}
