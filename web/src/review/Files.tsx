import { lazy } from "react";
import type { Run } from "../api/types";
import { plural } from "../model/format";
import { Boundary, Loading } from "../ui/Boundary";
import { Segmented } from "../ui/Fields";
import { FailureNotice, Notice, Sentence } from "../ui/Notice";
import type { ShownDiff } from "./useShownDiff";

const Changes = lazy(() => import("./Changes"));

function Scope({ run, shown: { since, setSince, showNewer } }: { run: Run; shown: ShownDiff }) {
  const reviewed = run.feedback?.findLast(({ kind }) => kind === "rejected")?.commit;
  const from = since ?? (run.state === "review" && reviewed !== run.commit ? reviewed : undefined);
  if (!from || showNewer) return null;
  return (
    <Segmented
      label="Changes to show"
      value={since ?? ""}
      onChange={(commit) => setSince(commit || undefined)}
      options={[
        { value: "", label: "All" },
        { value: from, label: "Since the last review" },
      ]}
    />
  );
}

export function Files({ run, shown }: { run: Run; shown: ShownDiff }) {
  const { diff, failure, since } = shown;
  const files = diff?.files ?? [];
  const total = (side: "additions" | "deletions") => files.reduce((sum, file) => sum + file[side], 0);
  // A box stays while the run passes through other states, since a person may be typing in it.
  const takesComments = run.open && (run.state !== "review" || run.actions.includes("reject"));
  return (
    <>
      <div className="files-heading">
        <h3>{diff ? `${plural(files.length, "file")} changed` : "Changes"}</h3>
        {files.length > 0 && (
          <span className="line-counts">
            <ins>+{total("additions")}</ins> <del>−{total("deletions")}</del>
          </span>
        )}
        <Scope run={run} shown={shown} />
        {takesComments && files.length > 0 && <small>Click a line's number to comment on it.</small>}
      </div>
      <FailureNotice failure={failure} />
      {!diff && !failure && <Loading />}
      {diff?.note && (
        <Notice>
          <Sentence text={diff.note} />
        </Notice>
      )}
      {diff && !diff.note && files.length === 0 && (
        <Notice kind="warning">
          {since ? "Nothing has changed since the last review." : "No file has changed."}
        </Notice>
      )}
      {diff?.truncated && <Notice kind="warning">The change is too large to show whole.</Notice>}
      <Boundary>
        <Changes
          files={files}
          run={run}
          findings={
            run.findings?.filter(({ commit, dismissed }) => commit === diff?.commit && !dismissed) ?? []
          }
          takesComments={takesComments}
        />
      </Boundary>
    </>
  );
}
