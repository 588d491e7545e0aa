import { Inbox } from "lucide-react";
import { NEED_LABELS } from "../model/attention";
import { plural } from "../model/format";
import { useLive } from "../state/live";
import { useNeeds } from "../state/useNeeds";
import { focusKeys, useShortcuts } from "../state/useShortcuts";
import { Empty } from "../ui/Notice";
import { Page } from "../ui/Page";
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
        </div>
        {needs.length === 0 && <AllClear />}
      </div>
    </Page>
  );
}
