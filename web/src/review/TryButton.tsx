import { ExternalLink, MonitorPlay } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api, dataOf, withId } from "../api/client";
import type { Run } from "../api/types";
import { settingsOf } from "../launch/agents";
import { links } from "../model/route";
import { isRunning } from "../model/status";
import { useLive } from "../state/live";
import { Button } from "../ui/Button";
import { Link } from "../ui/Link";

/** Starts the `dev` command on the run's files, and becomes a link once that answers. */
export function TryButton({ run: { runId, tentacleId } }: { run: Run }) {
  const dev = useLive((live) => settingsOf(live.project, tentacleId).dev);
  const server = useLive((live) =>
    [...live.terminals.values()].find(
      (one) => one.role === "dev" && one.aboutRunId === runId && isRunning(one),
    ),
  );
  const [url, setUrl] = useState<string>();
  const isShown = useRef(true);
  useEffect(() => {
    isShown.current = true;
    return () => {
      isShown.current = false;
    };
  }, []);

  async function start() {
    let found: string | undefined;
    setUrl(undefined);
    while (!found && isShown.current)
      found = (await dataOf(api.POST("/api/runs/{id}/try", withId(runId)))).url;
    setUrl(found);
  }

  if (!dev) return null;
  return (
    <>
      {url && server ? (
        <a className="button quiet" href={url} target="_blank" rel="noreferrer">
          <ExternalLink /> {url}
        </a>
      ) : (
        <Button kind="quiet" icon={MonitorPlay} title={dev} action={start}>
          Try it
        </Button>
      )}
      {server && (
        <Link className="button quiet" href={links.terminals(server.terminalId)}>
          Its output
        </Link>
      )}
    </>
  );
}
