import { Plus } from "lucide-react";
import { type FormEvent, useRef, useState } from "react";
import { Failure } from "../api/client";
import type { Item, Tentacle } from "../api/types";
import { readDraft, useTextDraft } from "../state/kept";
import { useSubmit } from "../state/useSubmit";
import { Button } from "../ui/Button";
import { TextArea } from "../ui/Fields";
import { FailureNotice, Notice } from "../ui/Notice";
import { focusRow, useCursor } from "./cursor";
import { addItem, rewordItem } from "./edits";
import { keepRewording, useOpenEditor, useRewordings } from "./rewording";

interface Props {
  rowKey: string;
  tentacleId: string;
  /** With none, it has left the file, and the text can be added as a new one. */
  item?: Item;
}

export function ItemEditor({ rowKey, tentacleId, item }: Props) {
  const [openKey, setOpenKey] = useOpenEditor();
  const draft = useRewordings()[rowKey];
  const rewording = draft ?? {
    tentacleId,
    itemId: item?.id ?? "",
    original: item?.text ?? "",
    text: item?.text ?? "",
  };
  // An editor is also made anew when it scrolls back into view, while the keys are meant for elsewhere.
  const [takesFocus] = useState(() => {
    const { key, hasFocus, wantsFocus } = useCursor.getState();
    return key === rowKey && (hasFocus || wantsFocus);
  });

  function close() {
    keepRewording(rowKey, undefined);
    if (openKey === rowKey) setOpenKey(undefined);
    if (item && useCursor.getState().key === rowKey) focusRow(rowKey);
  }

  const { submit, isBusy, failure } = useSubmit(async () => {
    if (!item) await addItem(tentacleId, rewording.text);
    else if (rewording.text !== item.text) await rewordItem({ ...rewording, original: item.text });
    close();
  });
  const isOutdated = item && !isBusy && ![rewording.original, rewording.text].includes(item.text);

  return (
    <form className="item-editor" onSubmit={submit}>
      {!item && <Notice kind="warning">The item that you were editing is no longer in the file.</Notice>}
      {isOutdated && <Notice kind="warning">Meanwhile the file was changed to say “{item.text}”.</Notice>}
      <TextArea
        aria-label="Item text"
        takesFocus={takesFocus}
        readOnly={isBusy}
        value={rewording.text}
        onChange={(text) => keepRewording(rowKey, text === item?.text ? undefined : { ...rewording, text })}
        onEnter={() => isOutdated || submit()}
        onEscape={close}
      />
      <FailureNotice failure={failure?.status === 412 ? undefined : failure} />
      <div className="actions">
        <Button type="submit" kind={isOutdated ? "plain" : "primary"} isBusy={isBusy}>
          {isOutdated ? "Overwrite with mine" : item ? "Save" : "Add as a new item"}
        </Button>
        <Button action={close}>{isOutdated ? "Take theirs" : "Cancel"}</Button>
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
