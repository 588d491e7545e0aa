import { connect, useLive } from "../state/live";
import { Button } from "../ui/Button";
import { Notice, Sentence } from "../ui/Notice";
import { StartVisited } from "./projects";

/** Faults that concern every view. */
export function Banners() {
  const isOffline = useLive((live) => live.connection === "offline");
  const warnings = useLive((live) => live.project?.warnings);
  return (
    <div className="banners" role="status">
      {isOffline && (
        <Notice
          kind="warning"
          actions={
            <>
              <Button action={() => connect()}>Retry now</Button>
              <StartVisited />
            </>
          }
        >
          <strong>Offline. Reconnecting…</strong> Agents keep running and your drafts are kept. If the daemon
          has stopped, start it with <code>octodeck</code>.
        </Notice>
      )}
      {warnings?.map((warning) => (
        <Notice key={warning} kind="warning">
          <Sentence text={warning} />
        </Notice>
      ))}
    </div>
  );
}
