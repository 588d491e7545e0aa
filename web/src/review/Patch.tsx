import "react-diff-view/style/index.css";
import { Trash2, UnfoldVertical } from "lucide-react";
import { Fragment, type KeyboardEvent, type ReactNode, useCallback, useRef, useState } from "react";
import { type ChangeData, Decoration, Diff, getChangeKey, Hunk, type RenderGutter } from "react-diff-view";
import type { FileDiff, Finding, Run } from "../api/types";
import { Button } from "../ui/Button";
import { TextArea } from "../ui/Fields";
import { type CommentedLine, isOnLine, placeOf, useComments } from "./comments";
import { useHunks } from "./useHunks";
import { FindingNote } from "./Verdict";

const lineOf = (path: string, change: ChangeData): CommentedLine => ({
  path,
  line: change.type === "normal" ? change.newLineNumber : change.lineNumber,
  isRemoved: change.type === "delete",
  code: change.content,
});

/** Each file is one tab stop, and the arrows walk its lines. */
function walkLines(event: KeyboardEvent<HTMLElement>) {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const buttons = [
    ...(event.currentTarget.closest("table")?.querySelectorAll<HTMLElement>(".line-button") ?? []),
  ];
  buttons[buttons.indexOf(event.currentTarget) + step]?.focus();
  event.preventDefault();
}

export interface PatchProps {
  file: FileDiff;
  run: Run;
  /** Those whose lines are of this diff. */
  findings: Finding[];
  takesComments: boolean;
}

export function Patch({ file, run, findings, takesComments }: PatchProps) {
  const { path, patch } = file;
  const { comments, write, remove } = useComments(run.runId);
  const [opened, setOpened] = useState<ChangeData>();
  const { hunks, tokens, gapBefore, expand } = useHunks(file);

  const openComment = useRef((_: ChangeData) => {});
  openComment.current = (change) => {
    const line = lineOf(path, change);
    if (!comments.some((comment) => isOnLine(comment, line))) write(line, "");
    setOpened(change);
  };

  const renderGutter: RenderGutter = useCallback(
    ({ change, side, renderDefault }) => {
      if (!takesComments || side !== (change.type === "delete" ? "old" : "new")) return renderDefault();
      return (
        <button
          type="button"
          className="line-button"
          aria-label={`Comment on ${placeOf(lineOf(path, change))}`}
          tabIndex={change === hunks[0]?.changes[0] ? 0 : -1}
          onClick={() => openComment.current(change)}
          onKeyDown={walkLines}
        >
          {renderDefault()}
        </button>
      );
    },
    [path, hunks, takesComments],
  );

  const widgets: Record<string, ReactNode> = {};
  const ownComments = takesComments ? comments.filter((comment) => comment.path === path) : [];
  for (const change of ownComments.length ? hunks.flatMap((hunk) => hunk.changes) : []) {
    const comment = ownComments.find((one) => isOnLine(one, lineOf(path, change)));
    if (!comment) continue;
    const leave = () => {
      document.activeElement?.closest("tr")?.previousElementSibling?.querySelector("button")?.focus();
      setOpened(undefined);
      if (!comment.text.trim()) remove(comment);
    };
    widgets[getChangeKey(change)] = (
      <div className="line-comment">
        <TextArea
          aria-label={`Your comment on ${placeOf(comment)}`}
          placeholder="Comment. It is sent when you request changes."
          takesFocus={change === opened}
          value={comment.text}
          onChange={(text) => write(comment, text)}
          onEscape={leave}
        />
        <Button icon={Trash2} label="Delete the comment" action={() => remove(comment)} />
      </div>
    );
  }

  const ownFindings = findings.filter((finding) => finding.file === path);
  for (const change of ownFindings.length ? hunks.flatMap((hunk) => hunk.changes) : []) {
    const [key, { line, isRemoved }] = [getChangeKey(change), lineOf(path, change)];
    const here = ownFindings.filter((finding) => finding.line === line && !isRemoved);
    if (here.length === 0) continue;
    widgets[key] = (
      <>
        {widgets[key]}
        {here.map((finding) => (
          <FindingNote key={finding.number} finding={finding} run={run} />
        ))}
      </>
    );
  }

  function gapRow(index: number) {
    const [gap, heading] = [gapBefore(index), hunks[index]?.content];
    if (!gap && !heading) return null;
    return (
      <Decoration>
        <div className="gap">
          {gap && (
            <Button kind="quiet" icon={UnfoldVertical} action={() => expand(gap)}>
              {gap.label}
            </Button>
          )}
          <span className="clip">{heading}</span>
        </div>
      </Decoration>
    );
  }

  if (!patch) return <p className="file-note">This change is too large to show. Read it with git.</p>;
  if (hunks.length === 0) return <p className="file-note">No line has changed.</p>;
  return (
    <Diff viewType="unified" diffType="modify" {...{ hunks, tokens, widgets, renderGutter }}>
      {(all) =>
        all.map((hunk, index) => (
          <Fragment key={hunk.content}>
            {gapRow(index)}
            <Hunk hunk={hunk} />
            {index === all.length - 1 && gapRow(all.length)}
          </Fragment>
        ))
      }
    </Diff>
  );
}
