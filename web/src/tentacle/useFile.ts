import { useReducer } from "react";
import { api, Failure } from "../api/client";
import type { Tentacle } from "../api/types";
import { readDraft, useDraft } from "../state/kept";
import { useResource } from "../state/useResource";
import { useSubmit } from "../state/useSubmit";

const FILE = "/api/deck/tentacles/{id}/files/{name}";

/** Text, with the version of the file that it is or was made from. A file that is missing has none. */
interface Version {
  text: string;
  etag?: string;
}

async function readFile(id: string, name: string): Promise<Version> {
  try {
    const { data = "", response } = await api.GET(FILE, { params: { path: { id, name } }, parseAs: "text" });
    // A text box has only LF. The daemon puts the file's own line endings back.
    return { text: data.replace(/\r\n?/g, "\n"), etag: response.headers.get("ETag") ?? undefined };
  } catch (thrown) {
    if (Failure.from(thrown).status === 404) return { text: "" };
    throw thrown;
  }
}

export async function writeFile(id: string, name: string, { text, etag }: Version): Promise<Version> {
  const { response } = await api.PUT(FILE, {
    params: { path: { id, name }, header: { "If-Match": etag } },
    headers: { "Content-Type": "text/markdown" },
    body: text,
    bodySerializer: (body) => body,
  });
  return { text, etag: response.headers.get("ETag") ?? undefined };
}

/** A file being edited. It follows the disk until the person types, and never saves over a newer version. */
export function useFile(tentacle: Tentacle, name: string) {
  const { tentacleId, filesVersion } = tentacle;
  const key = `file:${tentacleId}/${name}`;
  const [draft, setDraft] = useDraft<Version>(key);
  const [reloads, reload] = useReducer((count: number) => count + 1, 0);
  const version = `${filesVersion}/${reloads}`;
  const { value: onDisk, failure, replace } = useResource(key, () => readFile(tentacleId, name), version);

  const saving = useSubmit(async () => {
    const sent = readDraft<Version>(key);
    if (!sent) return;
    const saved = await writeFile(tentacleId, name, sent).finally(reload);
    const text = readDraft<Version>(key)?.text ?? sent.text;
    replace(saved);
    setDraft(text === sent.text ? undefined : { text, etag: saved.etag });
  });

  const isOutdated = Boolean(draft && onDisk && draft.etag !== onDisk.etag && !saving.isBusy);
  return {
    text: (draft ?? onDisk)?.text,
    isChanged: draft !== undefined,
    /** What someone else saved after this draft was begun. */
    newer: isOutdated ? onDisk : undefined,
    // While the daemon is away, the text that was read stays and the banner says why.
    failure:
      (saving.failure?.status === 412 ? undefined : saving.failure) ??
      (onDisk && !failure?.status ? undefined : failure),
    isSaving: saving.isBusy,
    edit: (text: string) =>
      setDraft(text === onDisk?.text ? undefined : { text, etag: (draft ?? onDisk)?.etag }),
    revert: () => setDraft(undefined),
    save: saving.submit,
    overwrite() {
      if (draft) setDraft({ text: draft.text, etag: onDisk?.etag });
      return saving.submit();
    },
  };
}
