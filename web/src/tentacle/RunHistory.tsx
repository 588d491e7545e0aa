import { History } from "lucide-react";
import { useMemo } from "react";
import { api, dataOf } from "../api/client";
import type { Run, RunState } from "../api/types";
import { dateTime, duration, plural, titleOf, usageSummary } from "../model/format";
import { links } from "../model/route";
import { isUnfinished, RUN_STATUS } from "../model/status";
import { useLive } from "../state/live";
import { useNow } from "../state/useNow";
import { useResource } from "../state/useResource";
import { Loading } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { Empty, FailureNotice } from "../ui/Notice";
import { Badge } from "../ui/Status";
import { type Batch, batchesOf, type Span, spansOf } from "./timeline";

const PAGE = 50;
const TITLES = { swarm: "Swarm", list: "Whole list", single: "Single runs" };
const LEGEND: RunState[] = ["queued", "working", "checking", "blocked", "review", "merging", "submitted"];

const describe = ({ state, reason, from, to }: Span) =>
  `${RUN_STATUS[state].label} for ${duration(to - from)}${reason ? `: ${reason}` : ""}`;

const extentOf = (spans: Span[]) => ({
  from: spans.reduce((first, span) => Math.min(first, span.from), spans[0]?.from ?? 0),
  to: spans.reduce((last, span) => Math.max(last, span.to), spans[0]?.to ?? 0),
});

function Lane({ run, spans, axis }: { run: Run; spans: Span[]; axis?: { from: number; to: number } }) {
  const own = extentOf(spans);
  const { from, to } = axis ?? own;
  const percent = (milliseconds: number) => `${(100 * milliseconds) / Math.max(1, to - from)}%`;
  return (
    <li className="lane">
      <div>
        <Link className="clip" href={links.review(run.runId)}>
          {titleOf(run.itemText)}
        </Link>
        <div className="meta">
          <span>{run.agent}</span>
          <span className="figure">{duration(own.to - own.from)}</span>
          {run.attempt > 1 && <span>{run.attempt} attempts</span>}
          {run.usage && <span>{usageSummary(run.usage)}</span>}
        </div>
      </div>
      <div className="track" role="img" aria-label={spans.map(describe).join(". ") || "It never started"}>
        {spans.map((span) => (
          <span
            key={`${span.from} ${span.state}`}
            className={`span-${span.state}`}
            title={describe(span)}
            style={{ left: percent(span.from - from), width: percent(span.to - span.from) }}
          />
        ))}
      </div>
      <Badge status={RUN_STATUS[run.state]} />
    </li>
  );
}

function Timeline({ batch: { kind, runs } }: { batch: Batch }) {
  const now = useNow((time) => (runs.some(isUnfinished) ? time : 0));
  const lanes = runs.map((run) => ({ run, spans: spansOf(run, now) }));
  // Runs that began days apart have no use for one axis.
  const axis = kind === "single" ? undefined : extentOf(lanes.flatMap((lane) => lane.spans));
  const accepted = runs.filter((run) => run.state === "accepted").length;
  return (
    <section className="panel timeline" aria-label={TITLES[kind]}>
      <div className="panel-header">
        <h2>{TITLES[kind]}</h2>
        <span className="meta">
          <span>{dateTime(runs[0]?.createdAt ?? "")}</span>
          <span>
            {accepted} of {plural(runs.length, "run")} accepted
          </span>
        </span>
      </div>
      <ol>
        {lanes.map((lane) => (
          <Lane key={lane.run.runId} {...lane} axis={axis} />
        ))}
      </ol>
      {axis && (
        <div className="lane axis figure" aria-hidden>
          <div>
            {[0, 0.5, 1].map((part) => (
              <small key={part}>{duration((axis.to - axis.from) * part)}</small>
            ))}
          </div>
        </div>
      )}
    </section>
  );
}

/** A tentacle's runs, a page at a time from the newest, each as the event socket last told of it. */
function useHistory(tentacleId: string) {
  const fetchPage = (before?: string) =>
    dataOf(api.GET("/api/runs", { params: { query: { tentacleId, limit: PAGE, before } } }));
  const paged = (page: Run[], newer: Run[] = []) => ({
    runs: [...page, ...newer],
    hasOlder: page.length === PAGE,
  });
  const { value: stored, failure, replace } = useResource(tentacleId, () => fetchPage().then(paged));
  const live = useLive((world) => world.runs);
  const runs = useMemo(() => {
    if (!stored) return undefined;
    const from = (stored.hasOlder && stored.runs[0]?.createdAt) || "";
    const told = [...live.values()].filter((run) => run.tentacleId === tentacleId && run.createdAt >= from);
    return [...new Map([...stored.runs, ...told].map((run) => [run.runId, run])).values()];
  }, [stored, live, tentacleId]);
  const showOlder = async () => replace(paged(await fetchPage(stored?.runs[0]?.runId), stored?.runs));
  return { runs, failure, showOlder: stored?.hasOlder ? showOlder : undefined };
}

export function RunHistory({ tentacleId }: { tentacleId: string }) {
  const { runs, failure, showOlder } = useHistory(tentacleId);
  const job = useLive((world) => world.jobs.get(tentacleId));

  if (!runs) return failure ? <FailureNotice failure={failure} /> : <Loading />;
  if (runs.length === 0) {
    return (
      <Empty icon={History} title="No runs yet">
        Each item that goes to a worker is recorded here, with a timeline of how it went.
      </Empty>
    );
  }
  return (
    <div className="scroller">
      <div className="column">
        <FailureNotice failure={failure} />
        <div className="legend">
          {LEGEND.map((state) => (
            <span key={state}>
              <span className={`swatch span-${state}`} />
              {RUN_STATUS[state].label}
            </span>
          ))}
        </div>
        {batchesOf(runs, job?.runIds ?? []).map((batch) => (
          <Timeline key={batch.key} batch={batch} />
        ))}
        {showOlder && <Button action={showOlder}>Show older runs</Button>}
      </div>
    </div>
  );
}
