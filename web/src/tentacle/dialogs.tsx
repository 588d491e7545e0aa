import { useId, useState } from "react";
import { api, dataOf, withId } from "../api/client";
import type { NewTentacle, Tentacle } from "../api/types";
import { focusAddBox } from "../board/cursor";
import { links } from "../model/route";
import { showRemoved } from "../review/savedWork";
import { navigate } from "../state/address";
import { openDialog } from "../state/dialog";
import { useTextDraft } from "../state/kept";
import { caughtUp } from "../state/live";
import { showToast } from "../state/toasts";
import { useResource } from "../state/useResource";
import { FormDialog } from "../ui/Dialog";
import { TextField } from "../ui/Fields";
import { FailureNotice } from "../ui/Notice";

export const useChecklists = () => useResource("checklists", () => dataOf(api.GET("/api/deck/checklists")));

export async function createTentacle(body: NewTentacle) {
  const { tentacleId } = await dataOf(api.POST("/api/deck/tentacles", { body }));
  await caughtUp((world) => world.tentacles.has(tentacleId));
  navigate(links.tentacle(tentacleId));
  if (!body.todo) focusAddBox(tentacleId);
}

function NewTentacleDialog() {
  const [name, setName] = useTextDraft("tentacle-name");
  const [description, setDescription] = useTextDraft("tentacle-description");
  const [todo, setTodo] = useState("");
  const { value: found = [], failure } = useChecklists();
  const offersId = useId();

  async function create() {
    await createTentacle({
      name,
      description: description.trim() || undefined,
      todo: todo.trim() || undefined,
    });
    setName("");
    setDescription("");
  }

  return (
    <FormDialog title="New tentacle" submitLabel="Create" onSubmit={create}>
      <TextField label="Name" placeholder="Billing" data-autofocus required value={name} onChange={setName} />
      <TextField
        label="Description"
        hint="It opens CONTEXT.md, which every agent of this tentacle reads."
        placeholder="Invoices, payments and their emails"
        value={description}
        onChange={setDescription}
      />
      <TextField
        label="Checklist"
        hint="To link a file instead, choose it or type its path from the project's root."
        placeholder="A new todo.md"
        list={offersId}
        value={todo}
        onChange={setTodo}
      />
      <datalist id={offersId}>
        {found.map(({ path, done, total }) => (
          <option key={path} value={path} label={`${done} of ${total} done`} />
        ))}
      </datalist>
      <FailureNotice failure={failure} />
    </FormDialog>
  );
}

export const openNewTentacle = () => openDialog(<NewTentacleDialog />);

export function openDeleteTentacle({ tentacleId, displayName }: Tentacle) {
  async function remove() {
    await api.DELETE("/api/deck/tentacles/{id}", withId(tentacleId));
    showToast({ text: `Moved ${displayName} to the trash` });
    navigate(links.board, { replace: true });
  }
  openDialog(
    <FormDialog isDestructive title={`Delete ${displayName}?`} submitLabel="Delete" onSubmit={remove}>
      <p className="muted">
        Its folder moves to the project's trash, under Octodeck's data folder. A linked checklist stays where
        it is.
      </p>
    </FormDialog>,
  );
}

export function openStopSwarm({ tentacleId, displayName }: Tentacle) {
  async function stop() {
    const runs = await dataOf(api.DELETE("/api/deck/tentacles/{id}/swarm", withId(tentacleId)));
    showRemoved(
      `Stopped the swarm on ${displayName}`,
      runs.map((run) => run.savedRef),
    );
  }
  openDialog(
    <FormDialog
      isDestructive
      title={`Stop the swarm on ${displayName}?`}
      submitLabel="Stop the swarm"
      onSubmit={stop}
    >
      <p className="muted">
        The coordinator stops, and every run that is not being merged is discarded, those in review too.
        Unmerged work is first saved under refs/octodeck/saved/.
      </p>
    </FormDialog>,
  );
}
