import { Inbox } from "lucide-react";
import { JobStatus } from "../launch/JobStatus";
import { NEED_LABELS } from "../model/attention";
import { plural } from "../model/format";
import { useLive } from "../state/live";
import { useNeeds } from "../state/useNeeds";
import { focusKeys, useShortcuts } from "../state/useShortcuts";
import { Empty } from "../ui/Notice";
import { Page } from "../ui/Page";
import { TentacleName } from "../ui/TentacleName";
import { CardPlace } from "./CardPlace";
import { NotificationsButton } from "./notifications";
import { groupsOf } from "./places";
import { usePlaces } from "./usePlaces";

function AllClear() {
  const working = useLive((live) => [...live.runs.values()].filter((run) => run.state === "working").length);
  return (
    <Empty icon={Inbox} title="Nothing needs you">
      {working > 0 && `${plural(working, "worker")} at work. `}
      Permission requests, questions, stuck runs and finished work all land here.
    </Empty>
  );
}

export function InboxPage() {
  const needs = useNeeds();
  const { places, listRef } = usePlaces(needs);
  const waitingJobs = [...useLive((live) => live.jobs).values()].filter((job) => job.needsPerson);
  useShortcuts(focusKeys(".need", "h3 a"));
  return (
    <Page title="Needs you" actions={<NotificationsButton />}>
      <div className="scroller inbox">
        <div className="column" ref={listRef}>
          {groupsOf(places).map(({ id, kind, places: group }) => (
            <section key={id} className="group" aria-label={NEED_LABELS[kind]}>
              <h2>
                <span className={kind === "review" ? "dot review" : "dot stuck"} />
                {NEED_LABELS[kind]}{" "}
                <span className="count">{group.filter((place) => !place.isVacated).length}</span>
              </h2>
              <div className="panel">
                {group.map((place) => (
                  <CardPlace key={place.id} place={place} />
                ))}
              </div>
            </section>
          ))}
          {waitingJobs.map((job) => (
            <section key={job.jobId} className="group" aria-label="A list waits">
              <h2>
                <span className="dot stuck" />
                <TentacleName id={job.tentacleId} />
              </h2>
              <JobStatus job={job} />
            </section>
          ))}
        </div>
        {needs.length + waitingJobs.length === 0 && <AllClear />}
      </div>
    </Page>
  );
}
