import { useState } from "react";
import { setToken, tokenInLink } from "../api/token";
import { connect, refreshProject, useLive } from "../state/live";
import { useSubmit } from "../state/useSubmit";
import { Loading } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { TextField } from "../ui/Fields";
import { FailureNotice, Notice } from "../ui/Notice";
import { StartVisited } from "./projects";

function TokenForm() {
  const [text, setText] = useState("");
  const { submit, isBusy, failure } = useSubmit(async () => {
    setToken(tokenInLink(text.trim()) ?? text.trim());
    await refreshProject();
    connect();
  });
  return (
    <form onSubmit={submit}>
      <h1>This deck needs its token</h1>
      <p>
        Open the link that <code>octodeck</code> printed when it started. Or run <code>octodeck token</code>{" "}
        in the project and paste what it prints.
      </p>
      <TextField label="Token or link" type="password" required value={text} onChange={setText} />
      {failure?.status === 401 ? (
        <Notice kind="failure">That is not this project's token. Each project has its own.</Notice>
      ) : (
        <FailureNotice failure={failure} />
      )}
      <Button type="submit" kind="primary" isBusy={isBusy}>
        Open the deck
      </Button>
    </form>
  );
}

/** What shows until the daemon has let us in. */
export function Gate() {
  const { connection, refusal } = useLive();
  if (connection === "connecting") return <Loading />;
  return (
    <main className="gate">
      <img src="/logo.svg" alt="Octodeck" width={44} height={44} />
      {connection === "unauthorized" ? (
        <TokenForm />
      ) : (
        <div>
          <h1>Waiting for the daemon</h1>
          <p>
            Start it with <code>octodeck</code> in the project's folder; this page then connects by itself.
            Behind a proxy, let WebSockets through and pass <code>--allow-host</code>.
          </p>
          <FailureNotice failure={refusal} />
          <StartVisited />
        </div>
      )}
    </main>
  );
}
