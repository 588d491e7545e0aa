import { FileText, Plus } from "lucide-react";
import { useCallback, useState } from "react";
import { Failure } from "../api/client";
import type { Tentacle } from "../api/types";
import { links } from "../model/route";
import { navigate, useQueryValue } from "../state/address";
import { openDialog } from "../state/dialog";
import { keyName, MOD, useShortcuts } from "../state/useShortcuts";
import { Loading } from "../ui/Boundary";
import { Button } from "../ui/Button";
import { FormDialog } from "../ui/Dialog";
import { Segmented, TextField } from "../ui/Fields";
import { Link } from "../ui/Link";
import { Markdown } from "../ui/Markdown";
import { FailureNotice, Notice } from "../ui/Notice";
import { useFile, writeFile } from "./useFile";

const CONTEXT = "CONTEXT.md";
const MODES = [
  { value: "read", label: "Read" },
  { value: "edit", label: "Edit" },
];

function NewNoteDialog({ tentacle: { tentacleId, vaultFiles } }: { tentacle: Tentacle }) {
  const [title, setTitle] = useState("");
  async function create() {
    const stem = title.trim().replace(/\.md$/i, "");
    const name = `${stem}.md`;
    if (/[/\\]|^\./.test(name)) throw new Failure("A note's name cannot hold a slash or start with a dot.");
    // The two files that make a tentacle are found in any letter case, as all are on some disks.
    const taken = [CONTEXT, ...vaultFiles].find((file) => file.toLowerCase() === name.toLowerCase());
    const exists = new Failure(`${taken ?? name} already exists.`, "Choose another name.");
    if (taken) throw exists;
    await writeFile(tentacleId, name, { text: `# ${stem}\n\n` }).catch((thrown) => {
      throw Failure.from(thrown).status === 412 ? exists : thrown;
    });
    navigate(`${links.files(tentacleId, name)}?line=3`);
  }
  return (
    <FormDialog title="New note" submitLabel="Create" onSubmit={create}>
      <TextField
        label="Name"
        placeholder="decisions.md"
        data-autofocus
        required
        value={title}
        onChange={setTitle}
      />
    </FormDialog>
  );
}

function selectLine(box: HTMLTextAreaElement, line: number) {
  const lines = box.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((length, text) => length + text.length + 1, 0);
  box.focus();
  box.setSelectionRange(start, start + (lines[line - 1]?.length ?? 0));
  box.scrollTop = (box.scrollHeight * (line - 1)) / lines.length - box.clientHeight / 2;
}

function Editor({ tentacle, name }: { tentacle: Tentacle; name: string }) {
  const file = useFile(tentacle, name);
  const line = Number(useQueryValue("line")[0]);
  const [chosenMode, setMode] = useState(line || file.isChanged ? "edit" : "read");
  const mode = file.text === "" ? "edit" : chosenMode;
  const showLine = useCallback(
    (box: HTMLTextAreaElement | null) => void (box && line > 0 && selectLine(box, line)),
    [line],
  );
  useShortcuts({ "Mod+s": file.save, e: () => setMode("edit") });

  return (
    <section className="editor" aria-label={name}>
      <div className="editor-bar">
        <Segmented label="Mode" value={mode} onChange={setMode} options={MODES} />
        <small role="status">{file.isChanged ? "Not saved" : ""}</small>
        {file.isChanged && <Button action={file.revert}>Revert</Button>}
        <Button
          kind="primary"
          shortcut={`${MOD} S`}
          disabled={!file.isChanged}
          isBusy={file.isSaving}
          action={file.save}
        >
          Save
        </Button>
      </div>
      {tentacle.linkedPath && name === tentacle.vaultFiles[0] && (
        <small>
          A link to <code>{tentacle.linkedPath}</code>, which is the file that changes.
        </small>
      )}
      <FailureNotice failure={file.failure} />
      {file.newer && (
        <Notice
          kind="warning"
          actions={
            <>
              <Button action={file.revert}>Take theirs</Button>
              <Button action={file.overwrite}>Overwrite with mine</Button>
            </>
          }
        >
          <strong>{name} changed on disk while you were editing.</strong> Your text is kept here, and is not
          saved.
        </Notice>
      )}
      {file.text === undefined && !file.failure && <Loading />}
      {file.text !== undefined && (
        <div className="editor-panes">
          {mode === "read" ? (
            // biome-ignore lint/a11y/noNoninteractiveTabindex: a region that scrolls must take the focus.
            <div className="document" tabIndex={0}>
              <Markdown text={file.text} />
            </div>
          ) : (
            <textarea
              ref={showLine}
              aria-label={`Text of ${name}`}
              spellCheck={false}
              value={file.text}
              onChange={(event) => {
                setMode("edit");
                file.edit(event.target.value);
              }}
              onKeyDown={(event) => ["Mod+s", "Mod+Enter"].includes(keyName(event)) && file.save(event)}
            />
          )}
          {file.newer && (
            <textarea className="theirs" aria-label="The text on disk" readOnly value={file.newer.text} />
          )}
        </div>
      )}
    </section>
  );
}

export function Files({ tentacle, file = CONTEXT }: { tentacle: Tentacle; file?: string }) {
  return (
    <div className="files">
      <nav className="entries" aria-label="Files">
        {[CONTEXT, ...tentacle.vaultFiles].map((name) => (
          <Link
            key={name}
            className="nav-link"
            href={links.files(tentacle.tentacleId, name)}
            isCurrent={name === file}
          >
            <FileText />
            <span>{name}</span>
          </Link>
        ))}
        <button
          type="button"
          className="nav-link"
          onClick={() => openDialog(<NewNoteDialog tentacle={tentacle} />)}
        >
          <Plus />
          <span>New note</span>
        </button>
      </nav>
      <Editor key={file} tentacle={tentacle} name={file} />
    </div>
  );
}
