import { Undo2 } from "lucide-react";
import { api, dataOf, withId } from "../api/client";
import type { Run } from "../api/types";
import { titleOf } from "../model/format";
import { links } from "../model/route";
import { navigate } from "../state/address";
import { openDialog } from "../state/dialog";
import { useTextDraft } from "../state/kept";
import { caughtUp } from "../state/live";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { TextField } from "../ui/Fields";
import { Link } from "../ui/Link";
import { InlineMarkdown } from "../ui/Markdown";
import { Notice } from "../ui/Notice";

function RevertDialog({ run }: { run: Run }) {
  const [why, setWhy] = useTextDraft(`revert:${run.runId}`);
  async function revert() {
    const { runId } = await dataOf(
      api.POST("/api/runs/{id}/revert", { ...withId(run.runId), body: { why } }),
    );
    setWhy("");
    await caughtUp((world) => world.runs.has(runId));
    navigate(links.review(runId));
  }
  return (
    <FormDialog isDestructive title="Revert this work?" submitLabel="Revert" onSubmit={revert}>
      <p className="quoted">
        <InlineMarkdown text={run.itemText} />
      </p>
      <TextField
        label="Why"
        hint="Optional. It stays as a note under the item."
        data-autofocus
        value={why}
        onChange={setWhy}
      />
      <p className="muted">A new commit takes the work out and opens its box, if that passes the check.</p>
    </FormDialog>
  );
}

export const RevertButton = ({ run }: { run: Run }) =>
  run.actions.includes("revert") && (
    <Button icon={Undo2} action={() => openDialog(<RevertDialog run={run} />)}>
      Revert
    </Button>
  );

export function RevertNotice({ run: { reverts, detached } }: { run: Run }) {
  if (!reverts) return null;
  const { runId, why, dependents } = reverts;
  return (
    <Notice kind={dependents.length || detached ? "warning" : "info"}>
      This takes back <Link href={links.review(runId)}>an accepted run</Link>
      {why ? `: ${why}` : "."}
      {detached && (
        <p>Its item was not found, so no box is opened. If you have reworded it, untick it yourself.</p>
      )}
      {dependents.map(({ itemId, text, done }) => (
        <p key={itemId}>
          “{titleOf(text)}” ({done ? "done" : "open"}) depends on it.
        </p>
      ))}
    </Notice>
  );
}
