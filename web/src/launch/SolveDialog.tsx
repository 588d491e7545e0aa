import { api, dataOf, withId } from "../api/client";
import type { Item, SolveRequest } from "../api/types";
import { openDialog } from "../state/dialog";
import { useTentacle } from "../state/useTentacles";
import { FormDialog } from "../ui/Dialog";
import { InlineMarkdown } from "../ui/Markdown";
import { Warnings } from "../ui/Notice";
import { useWorkOptions } from "./options";
import { useDryRun } from "./useDryRun";

function SolveDialog({ tentacleId, item }: { tentacleId: string; item: Item }) {
  const { fields, notice, request, workspaceMode } = useWorkOptions("solve", tentacleId);
  const { text } = useTentacle(tentacleId)?.todoItems.find(({ id }) => id === item.id) ?? item;
  const body = { ...request, workspaceMode, itemId: item.id };
  const send = (body: SolveRequest) =>
    dataOf(api.POST("/api/deck/tentacles/{id}/todo/solve", { ...withId(tentacleId), body }));
  const { answer, failure } = useDryRun(tentacleId, { ...body, dryRun: true }, send);
  return (
    <FormDialog title="Solve an item" submitLabel="Start worker" onSubmit={() => send(body)}>
      <p className="quoted">
        <InlineMarkdown text={text} />
      </p>
      {notice}
      <div className="field-grid">{fields}</div>
      {!failure && <Warnings texts={answer?.warnings ?? []} />}
    </FormDialog>
  );
}

export const openSolve = (tentacleId: string, item: Item) =>
  openDialog(<SolveDialog {...{ tentacleId, item }} />);
