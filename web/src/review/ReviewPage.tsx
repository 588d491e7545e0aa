import { CheckCheck, GitPullRequestArrow } from "lucide-react";
import { useEffect } from "react";
import { api, dataOf, withId } from "../api/client";
import type { Run, RunState } from "../api/types";
import { titleOf } from "../model/format";
import { links } from "../model/route";
import { enteredStateAt, RUN_STATUS } from "../model/status";
import { navigate } from "../state/address";
import { useLive } from "../state/live";
import { useResource } from "../state/useResource";
import { stepKeys, useShortcuts } from "../state/useShortcuts";
import { useTentacle } from "../state/useTentacles";
import { Loading } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";
import { Empty } from "../ui/Notice";
import { Page } from "../ui/Page";
import { Ago, Dot } from "../ui/Status";
import { openAcceptAll } from "./accept";
import { QUEUE_STATUS, QueueNote } from "./QueueNote";
import { RunReview } from "./RunReview";

const GROUPS: [RunState, string][] = [
  ["review", "Ready for review"],
  ["merging", "Merge queue"],
  ["submitted", "Pull requests"],
  ["checking", "Being checked"],
  ["accepted", "Recently accepted"],
];
const MAX_ACCEPTED = 8;

/** A run whose check for review is its check in the queue stands with the queue. */
function inState(runs: Iterable<Run>, state: RunState): Run[] {
  const found = [...runs].filter((run) => (run.queue ? "merging" : run.state) === state);
  found.sort(
    (a, b) =>
      (a.queue?.order ?? 0) - (b.queue?.order ?? 0) || enteredStateAt(a).localeCompare(enteredStateAt(b)),
  );
  return state === "accepted" ? found.slice(-MAX_ACCEPTED).reverse() : found;
}

function QueueEntry({ run, isCurrent }: { run: Run; isCurrent: boolean }) {
  return (
    <Link className="entry" href={links.review(run.runId)} isCurrent={isCurrent}>
      <Dot status={run.queue ? QUEUE_STATUS[run.queue.step] : RUN_STATUS[run.state]} />
      <span className="clip">{titleOf(run.itemText)}</span>
      <span className="meta">
        <span>{useTentacle(run.tentacleId)?.displayName ?? run.tentacleId}</span>
        <Ago at={enteredStateAt(run)} />
        {run.pullRequest && <span>#{run.pullRequest.number}</span>}
        {run.conflictsWith?.length ? <span className="stuck">conflicts</span> : null}
      </span>
      {run.queue && (
        <span className="queue-note">
          <QueueNote place={run.queue} base={run.baseBranch} />
        </span>
      )}
    </Link>
  );
}

/** A run too old for the snapshot, or named by its terminal. */
function FetchedRun({ id }: { id: string }) {
  const { value: run, failure } = useResource(id, () => dataOf(api.GET("/api/runs/{id}", withId(id))));
  useEffect(() => run && navigate(links.review(run.runId), { replace: true }), [run]);
  if (run) return <RunReview run={run} />;
  if (!failure) return <Loading />;
  return (
    <Empty icon={GitPullRequestArrow} title={failure.message}>
      {failure.hint}
    </Empty>
  );
}

export default function ReviewPage({ runId }: { runId?: string }) {
  const runs = useLive((live) => live.runs);
  const groups = GROUPS.map(([state, title]) => ({ title, runs: inState(runs.values(), state) }));
  const listed = groups.flatMap((group) => group.runs);
  const ready = groups[0]?.runs ?? [];
  const run = runs.get(runId ?? "");

  // With room for both, the list does not need a page of its own.
  const firstId = ready[0]?.runId;
  useEffect(() => {
    if (!runId && firstId && matchMedia("(min-width: 761px)").matches)
      navigate(links.review(firstId), { replace: true });
  }, [runId, firstId]);

  useShortcuts(
    stepKeys((by) => {
      const to = run?.state === "review" ? listed[listed.indexOf(run) + by] : (ready[0] ?? listed[0]);
      if (to) navigate(links.review(to.runId));
    }),
  );

  const read = ready.filter((one) => one.review?.state !== "reading");
  const acceptAll = read.length > 1 && (
    <Button icon={CheckCheck} action={() => openAcceptAll(read)}>
      Accept all
    </Button>
  );
  return (
    <Page title="Review" actions={acceptAll}>
      <div className={`split ${runId || !listed.length ? "has-detail" : ""}`}>
        {listed.length > 0 && (
          <nav className="entries" aria-label="Runs">
            {groups.map(
              ({ title, runs }) =>
                runs.length > 0 && (
                  <section key={title}>
                    <h2>{title}</h2>
                    {runs.map((one) => (
                      <QueueEntry key={one.runId} run={one} isCurrent={one === run} />
                    ))}
                  </section>
                ),
            )}
          </nav>
        )}
        {run && <RunReview key={run.runId} run={run} next={ready.find((one) => one !== run)} />}
        {!run && runId && <FetchedRun id={runId} />}
        {!runId && (
          <Empty icon={GitPullRequestArrow} title="Nothing to review">
            When a worker reports that it is done, its summary, check and diff appear here.
          </Empty>
        )}
      </div>
    </Page>
  );
}
