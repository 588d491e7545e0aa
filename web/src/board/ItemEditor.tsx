import { Plus } from "lucide-react";
import { type FormEvent, useRef, useState } from "react";
import { Failure } from "../api/client";
import type { Item, Tentacle } from "../api/types";
import { readDraft, useDraft, useTextDraft } from "../state/kept";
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
  const [failure, setFailure] = useState<Failure>();
  const queue = useRef<Promise<unknown>>(Promise.resolve());

  /** The box is free at once for the next item. Items are sent in turn, and one that fails comes back. */
  function submit(event?: FormEvent) {
    event?.preventDefault();
    if (!text.trim()) return;
    setText("");
    setFailure(undefined);
    queue.current = queue.current
      .then(() => addItem(tentacleId, text))
      .catch((thrown) => {
        setFailure(Failure.from(thrown));
        setText([text, readDraft<string>(draftKey)].filter(Boolean).join("\n"));
      });
  }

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
