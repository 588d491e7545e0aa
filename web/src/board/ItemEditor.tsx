import { Plus } from "lucide-react";
import type { Item, Tentacle } from "../api/types";
import { readDraft, useDraft, useTextDraft, writeDraft } from "../state/kept";
import { useSubmit } from "../state/useSubmit";
import { Button } from "../ui/Button";
import { TextArea } from "../ui/Fields";
import { FailureNotice, Notice } from "../ui/Notice";
import { focusRow, type Rewording, rewordingDraftKey, useRewording } from "./cursor";
import { addItem, rewordItem } from "./edits";
import { itemKey } from "./rows";

/** Rewords an item. With no `item`, it has left the file, and the text can be added as a new one. */
export function ItemEditor({ rewording, item }: { rewording: Rewording; item?: Item }) {
  const { tentacleId, itemId, original } = rewording;
  const [, setRewording] = useRewording();
  const [text = original, setText] = useDraft<string>(rewordingDraftKey(tentacleId, itemId));

  function close() {
    setText(undefined);
    setRewording(undefined);
    if (item) focusRow(itemKey(tentacleId, itemId));
  }

  const { submit, isBusy, failure } = useSubmit(async () => {
    if (!item) await addItem(tentacleId, text);
    // Text that was not touched must not undo a newer edit of the file.
    else if (text !== original) await rewordItem(tentacleId, itemId, text);
    close();
  });

  return (
    <form className="item-editor" onSubmit={submit}>
      {!item && <Notice kind="warning">The item that you were editing is no longer in the file.</Notice>}
      {item && item.text !== original && !isBusy && (
        <Notice kind="warning">
          Meanwhile the file was changed to say “{item.text}”. Saving replaces that.
        </Notice>
      )}
      <TextArea
        aria-label="Item text"
        takesFocus
        value={text}
        onChange={setText}
        onEnter={submit}
        onEscape={close}
      />
      <FailureNotice failure={failure} />
      <div className="actions">
        <Button type="submit" kind="primary" isBusy={isBusy}>
          {item ? "Save" : "Add as a new item"}
        </Button>
        <Button action={close}>Cancel</Button>
      </div>
    </form>
  );
}

export function AddRow({ tentacle: { tentacleId, displayName } }: { tentacle: Tentacle }) {
  const draftKey = `add:${tentacleId}`;
  const [text, setText] = useTextDraft(draftKey);
  const { submit, failure } = useSubmit(async () => {
    if (!text.trim()) return;
    await addItem(tentacleId, text);
    // A quick typist is already on the next item.
    const now = readDraft<string>(draftKey) ?? "";
    writeDraft(draftKey, (now.startsWith(text) ? now.slice(text.length) : now) || undefined);
  });
  return (
    <form className="add-item" onSubmit={submit}>
      <Plus />
      <TextArea
        aria-label={`Add an item to ${displayName}`}
        placeholder="Add an item"
        value={text}
        onChange={setText}
        onEnter={submit}
        onEscape={() => document.activeElement?.closest<HTMLElement>(".row")?.focus()}
      />
      {text && <Button type="submit">Add</Button>}
      <FailureNotice failure={failure} />
    </form>
  );
}
