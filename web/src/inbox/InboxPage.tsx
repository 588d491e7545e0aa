import { Inbox } from "lucide-react";
import { NEED_LABELS, NEEDS } from "../model/attention";
import { plural } from "../model/format";
import { useLive } from "../state/live";
import { useNeeds } from "../state/useNeeds";
import { focusKeys, useShortcuts } from "../state/useShortcuts";
import { Empty } from "../ui/Notice";
import { Page } from "../ui/Page";
import { NeedCard } from "./NeedCard";
import { NotificationsButton } from "./notifications";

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
  useShortcuts(focusKeys(".need", "h3 a"));
  return (
    <Page title="Needs you" actions={<NotificationsButton />}>
      {needs.length === 0 ? (
        <AllClear />
      ) : (
        <div className="scroller">
          <div className="column">
            {NEEDS.map((kind) => {
              const group = needs.filter((need) => need.kind === kind);
              if (group.length === 0) return null;
              return (
                <section key={kind} className="group" aria-label={NEED_LABELS[kind]}>
                  <h2>
                    <span className={kind === "review" ? "dot review" : "dot stuck"} />
                    {NEED_LABELS[kind]} <span className="count">{group.length}</span>
                  </h2>
                  <div className="panel">
                    {group.map((need) => (
                      <NeedCard key={need.key} need={need} />
                    ))}
                  </div>
                </section>
              );
            })}
          </div>
        </div>
      )}
    </Page>
  );
}
