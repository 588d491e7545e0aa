// What is kept of each of a run's attempts. It is fetched only once it is opened.
import { ScrollText } from "lucide-react";
import { useEffect, useState } from "react";
import { api, dataOf } from "../api/client";
import type { RecordEntry, Run, SearchHit } from "../api/types";
import { dateTime, plural, usageSummary } from "../model/format";
import { useResource } from "../state/useResource";
import { Loading } from "../ui/Boundary";
import { FailureNotice } from "../ui/Notice";
import { useChosenHit } from "./search";

const KINDS: Record<RecordEntry["kind"], string> = {
  prompt: "Prompt",
  user: "To the agent",
  agent: "Agent",
  tool_call: "Tool",
  tool_result: "Result",
  message: "Message",
  report: "Report",
  scrollback: "Terminal",
  check: "Check",
};
const PREVIEW_CHARS = 200;

const reveal = (entry: HTMLElement | null) => void entry?.scrollIntoView({ block: "center" });

function Entry({ entry: { kind, title, text, at }, isHit }: { entry: RecordEntry; isHit: boolean }) {
  const [isOpen, setOpen] = useState(isHit);
  return (
    <details
      open={isOpen}
      onToggle={(event) => setOpen(event.currentTarget.open)}
      ref={isHit ? reveal : undefined}
    >
      <summary title={dateTime(at)}>
        <strong>{KINDS[kind]}</strong>
        <span className="clip">
          {title} <span className="first-words">{!isOpen && text.slice(0, PREVIEW_CHARS)}</span>
        </span>
      </summary>
      {isOpen && (
        // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus.
        <pre className="output" tabIndex={0}>
          {text || "It printed nothing."}
        </pre>
      )}
    </details>
  );
}

function Attempts({ run, hit }: { run: Run; hit?: SearchHit }) {
  const load = () => dataOf(api.GET("/api/runs/{id}/attempts", { params: { path: { id: run.runId } } }));
  const { value: attempts, failure } = useResource(run.runId, load, run);
  if (!attempts) return failure ? <FailureNotice failure={failure} /> : <Loading />;
  return attempts.map(({ number, startedAt, usage, entries }) => (
    <section key={number} aria-label={`Attempt ${number}`}>
      <div className="meta">
        <strong>Attempt {number}</strong>
        <span>{dateTime(startedAt)}</span>
        {usage && <span>{usageSummary(usage)}</span>}
        {entries.length === 0 && <span>nothing is on record</span>}
      </div>
      {entries.map((entry, index) => (
        <Entry
          // biome-ignore lint/suspicious/noArrayIndexKey: entries have no ids, and several may share a time.
          key={`${index} ${entry.kind}`}
          entry={entry}
          isHit={hit?.at === entry.at && hit.kind === entry.kind}
        />
      ))}
    </section>
  ));
}

export function RunRecord({ run }: { run: Run }) {
  const hit = useChosenHit((chosen) => (chosen.hit?.runId === run.runId ? chosen.hit : undefined));
  const [isOpen, setOpen] = useState(false);
  useEffect(() => setOpen((wasOpen) => wasOpen || Boolean(hit)), [hit]);
  function toggle(open: boolean) {
    setOpen(open);
    if (!open) useChosenHit.setState({ hit: undefined });
  }
  return (
    <details
      className="panel run-record"
      open={isOpen}
      onToggle={(event) => event.target === event.currentTarget && toggle(event.currentTarget.open)}
    >
      <summary className="panel-header">
        <ScrollText />
        <strong>Record</strong>
        <span className="meta">{plural(run.attempt, "attempt")}</span>
      </summary>
      {isOpen && <Attempts key={hit?.at} run={run} hit={hit} />}
    </details>
  );
}
