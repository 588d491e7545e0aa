import { api, withId } from "../api/client";
import type { Item } from "../api/types";
import { openDialog } from "../state/dialog";
import { FormDialog } from "../ui/Dialog";
import { InlineMarkdown } from "../ui/Markdown";
import { useWorkOptions } from "./options";

function SolveDialog({ tentacleId, item }: { tentacleId: string; item: Item }) {
  const { fields, notice, request, workspaceMode } = useWorkOptions("solve");
  const body = { ...request, workspaceMode, itemId: item.id };
  const solve = () => api.POST("/api/deck/tentacles/{id}/todo/solve", { ...withId(tentacleId), body });
  return (
    <FormDialog title="Solve an item" submitLabel="Start worker" onSubmit={solve}>
      <p className="quoted">
        <InlineMarkdown text={item.text} />
      </p>
      {notice}
      <div className="field-grid">{fields}</div>
    </FormDialog>
  );
}

export const openSolve = (tentacleId: string, item: Item) =>
  openDialog(<SolveDialog {...{ tentacleId, item }} />);
