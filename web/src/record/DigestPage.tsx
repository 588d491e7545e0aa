// What merged, what waits and why, and what it cost.
import { Sunrise } from "lucide-react";
import { useState } from "react";
import { api, dataOf } from "../api/client";
import type { Digest, DigestItem } from "../api/types";
import { showItem } from "../board/cursor";
import { dateTime, duration, plural, shortCommit, titleOf, usageSummary } from "../model/format";
import { links } from "../model/route";
import { RUN_STATUS } from "../model/status";
import { useLive } from "../state/live";
import { useResource } from "../state/useResource";
import { Loading } from "../ui/Boundary";
import { Segmented } from "../ui/Fields";
import { Link } from "../ui/Link";
import { Empty, FailureNotice, Notice, Sentence } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Badge } from "../ui/Status";
import { TentacleName } from "../ui/TentacleName";

const SPANS = ["12h", "24h", "7d"].map((value) => ({ value, label: value }));

const OUTCOMES: [DigestItem["outcome"], title: string, tone: string][] = [
  ["needs_you", "Needs you", "stuck"],
  ["held_back", "Held back", "quiet"],
  ["under_way", "Under way", "working"],
  ["accepted", "Accepted", "done"],
  ["done_by_person", "Done by a person", "done"],
  ["discarded", "Discarded", "quiet"],
  ["not_started", "Not started", "quiet"],
];

function Row({ item }: { item: DigestItem }) {
  const title = titleOf(item.text);
  return (
    <li>
      {item.runId ? (
        <Link href={links.review(item.runId)}>{title}</Link>
      ) : (
        <button type="button" onClick={() => showItem(item.tentacleId, item.itemId)}>
          {title}
        </button>
      )}
      {item.reason && (
        <p>
          <Sentence text={item.reason} />
        </p>
      )}
      <div className="meta">
        <TentacleName id={item.tentacleId} />
        {item.mergedCommit && <span>merged as {shortCommit(item.mergedCommit)}</span>}
        {item.attempts > 1 && <span>{item.attempts} attempts</span>}
        {item.attempts > 0 && <span>{duration(item.workedMs)}</span>}
        {item.usage && <span>{usageSummary(item.usage)}</span>}
      </div>
    </li>
  );
}

function Timeline({ moments }: { moments: Digest["timeline"] }) {
  return (
    <section className="group" aria-label="Timeline">
      <h2>Timeline</h2>
      <ol className="panel moments">
        {moments.map(({ at, runId, state, itemText, reason }) => (
          <li key={`${at} ${runId} ${state}`}>
            <time className="figure" dateTime={at}>
              {new Date(at).toLocaleString(undefined, {
                weekday: "short",
                hour: "numeric",
                minute: "2-digit",
              })}
            </time>
            <Badge status={{ ...RUN_STATUS[state], isMoving: false }} />
            <div>
              <Link href={links.review(runId)}>{titleOf(itemText)}</Link>
              {reason && (
                <p>
                  <Sentence text={reason} />
                </p>
              )}
            </div>
          </li>
        ))}
      </ol>
    </section>
  );
}

function Account({ digest }: { digest: Digest }) {
  const { items, usage, runsWithoutCost } = digest;
  const accepted = items.filter((item) => item.outcome === "accepted").length;
  return (
    <>
      <div className="review-title">
        <h2>
          {accepted} of {plural(items.length, "item")} accepted
        </h2>
        <div className="meta">
          <span>since {dateTime(digest.since)}</span>
          <span>{duration(digest.workedMs)} of work</span>
          {usage && <span>{usageSummary(usage)}</span>}
          {runsWithoutCost > 0 && <span>{plural(runsWithoutCost, "run")} reported no cost</span>}
        </div>
      </div>
      {digest.jobs.map(
        ({ jobId, tentacleId, reason }) =>
          reason && (
            <Notice key={jobId}>
              <strong>{tentacleId}:</strong> <Sentence text={reason} />
            </Notice>
          ),
      )}
      {OUTCOMES.map(([outcome, title, tone]) => {
        const group = items.filter((item) => item.outcome === outcome);
        return (
          group.length > 0 && (
            <section key={outcome} className="group" aria-label={title}>
              <h2>
                <span className={`dot ${tone}`} />
                {title} <span className="count">{group.length}</span>
              </h2>
              <ul className="panel outcomes">
                {group.map((item) => (
                  <Row key={item.runId ?? `${item.tentacleId} ${item.itemId}`} item={item} />
                ))}
              </ul>
            </section>
          )
        );
      })}
      {digest.timeline.length > 0 && <Timeline moments={digest.timeline} />}
    </>
  );
}

export default function DigestPage() {
  const [since, setSince] = useState("12h");
  // Not each change of a run's usage, which would fetch the whole digest several times a second.
  const version = useLive(({ runs, jobs }) =>
    JSON.stringify([
      [...runs.values()].map((run) => run.open && [run.runId, run.state, run.needsPerson]),
      [...jobs.values()].map((job) => [job.jobId, job.state, job.remaining, job.reason]),
    ]),
  );
  const load = () => dataOf(api.GET("/api/digest", { params: { query: { since } } }));
  const { value: digest, failure } = useResource(since, load, version);
  return (
    <Page
      title="Digest"
      actions={<Segmented label="How far back" value={since} onChange={setSince} options={SPANS} />}
    >
      {!digest && !failure && <Loading />}
      {digest?.items.length === 0 && !failure ? (
        <Empty icon={Sunrise} title="Nothing has happened">
          After a list has run, this page tells what merged, what waits and what it cost.
        </Empty>
      ) : (
        <div className="scroller">
          <div className="column">
            <FailureNotice failure={failure} />
            {digest && <Account digest={digest} />}
          </div>
        </div>
      )}
    </Page>
  );
}
