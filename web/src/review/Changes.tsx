import "react-diff-view/style/index.css";
import { ChevronDown, ChevronRight, Trash2 } from "lucide-react";
import { Fragment, type KeyboardEvent, type ReactNode, useCallback, useMemo, useRef, useState } from "react";
import {
  type ChangeData,
  Decoration,
  Diff,
  getChangeKey,
  Hunk,
  markEdits,
  parseDiff,
  type RenderGutter,
  tokenize,
} from "react-diff-view";
import type { FileDiff } from "../api/types";
import { Button } from "../ui/Button";
import { TextArea } from "../ui/Fields";
import { type CommentedLine, isOnLine, placeOf, useComments } from "./comments";
import { odditiesOf } from "./oddities";

/** Files start open until this much patch is on the page. */
const OPEN_BUDGET_CHARS = 120_000;
/** Finding the changed words is quadratic in the worst case. */
const MAX_MARKED_CHARS = 20_000;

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

interface PatchProps {
  file: FileDiff;
  runId: string;
  takesComments: boolean;
}

function Patch({ file: { path, patch }, runId, takesComments }: PatchProps) {
  const { comments, write, remove } = useComments(runId);
  const [opened, setOpened] = useState<ChangeData>();
  const { hunks, tokens } = useMemo(() => {
    // Only the hunks are parsed, since quoted paths and a change of type confuse the parser.
    const start = patch.search(/^@@ /m);
    const text = `diff --git a/file b/file\n--- a/file\n+++ b/file\n${patch.slice(start)}`;
    const hunks = start < 0 ? [] : parseDiff(text).flatMap((parsed) => parsed.hunks);
    const marksEdits = patch.length < MAX_MARKED_CHARS && !patch.includes("\ndiff --git ");
    return { hunks, tokens: marksEdits ? tokenize(hunks, { enhancers: [markEdits(hunks)] }) : undefined };
  }, [patch]);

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

  if (!patch) return <p className="file-note">This change is too large to show. Read it with git.</p>;
  if (hunks.length === 0) return <p className="file-note">No line has changed.</p>;
  return (
    <Diff viewType="unified" diffType="modify" {...{ hunks, tokens, widgets, renderGutter }}>
      {(all) =>
        all.map((hunk) => (
          <Fragment key={hunk.content}>
            <Decoration>{hunk.content}</Decoration>
            <Hunk hunk={hunk} />
          </Fragment>
        ))
      }
    </Diff>
  );
}

function File({ startsOpen, ...props }: PatchProps & { startsOpen: boolean }) {
  const { path, oldPath, status, additions, deletions, binary, notMerged, patch } = props.file;
  const oddities = useMemo(() => odditiesOf(patch), [patch]);
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <section className="panel file" aria-label={path}>
      <button type="button" className="panel-header" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        {isOpen ? <ChevronDown /> : <ChevronRight />}
        <span className="file-path">{oldPath && oldPath !== path ? `${oldPath} → ${path}` : path}</span>
        {status !== "modified" && <span className="tag">{status}</span>}
        {oddities.map((oddity) => (
          <span key={oddity} className="tag">
            {oddity}
          </span>
        ))}
        {notMerged && <span className="tag">checklist, not merged</span>}
        <span className="line-counts">
          <ins>+{additions}</ins> <del>−{deletions}</del>
        </span>
      </button>
      {isOpen && (binary ? <p className="file-note">A binary file.</p> : <Patch {...props} />)}
    </section>
  );
}

export default function Changes({ files, ...props }: Omit<PatchProps, "file"> & { files: FileDiff[] }) {
  let budget = OPEN_BUDGET_CHARS;
  return files.map((file) => {
    const startsOpen = file.patch.length <= budget;
    if (startsOpen) budget -= file.patch.length;
    return <File key={`${file.path} ${startsOpen}`} file={file} startsOpen={startsOpen} {...props} />;
  });
}
