import { readDraft, useDraft } from "../state/kept";

export interface LineComment {
  path: string;
  line: number;
  /** The line was removed, so its number is one of the old file. */
  isRemoved: boolean;
  code: string;
  text: string;
}

export type CommentedLine = Omit<LineComment, "text">;

const MAX_QUOTED_CHARS = 200;

export const isOnLine = (comment: CommentedLine, { path, line, isRemoved, code }: CommentedLine) =>
  comment.path === path && comment.line === line && comment.isRemoved === isRemoved && comment.code === code;

export const placeOf = ({ path, line, isRemoved }: CommentedLine) =>
  `${path}:${line}${isRemoved ? " (removed)" : ""}`;

const writtenOf = (comments: LineComment[]) => comments.filter((comment) => comment.text.trim());

interface Unsent {
  /** About the whole change. */
  remark: string;
  comments: LineComment[];
}

const NONE: Unsent = { remark: "", comments: [] };
const draftKey = (runId: string) => `comments:${runId}`;
const countOf = ({ remark, comments }: Unsent) => writtenOf(comments).length + (remark.trim() ? 1 : 0);

export const countUnsent = (runId: string, projectRoot?: string) =>
  countOf(readDraft<Unsent>(draftKey(runId), projectRoot) ?? NONE);

/** A run's unsent comments. They are saved as they are typed. */
export function useComments(runId: string) {
  const [unsent = NONE, setUnsent] = useDraft<Unsent>(draftKey(runId));
  const { remark, comments } = unsent;
  const keep = (next: Unsent) => setUnsent(next.remark || next.comments.length ? next : undefined);
  const others = (line: CommentedLine) => comments.filter((comment) => !isOnLine(comment, line));
  return {
    remark,
    comments,
    written: writtenOf(comments),
    count: countOf(unsent),
    feedback: feedbackOf(remark, comments),
    setRemark: (remark: string) => keep({ remark, comments }),
    write: (line: CommentedLine, text: string) =>
      keep({ remark, comments: [...others(line), { ...line, text }] }),
    remove: (line: CommentedLine) => keep({ remark, comments: others(line) }),
    clear: () => keep(NONE),
  };
}

/** The one rejection that a remark and the line comments amount to, in the order of the files. */
function feedbackOf(remark: string, comments: LineComment[]): string {
  const notes = writtenOf(comments)
    .sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line)
    .map(
      (comment) =>
        `${placeOf(comment)}\n> ${comment.code.slice(0, MAX_QUOTED_CHARS)}\n${comment.text.trim()}`,
    );
  return [remark.trim(), ...notes].filter(Boolean).join("\n\n");
}
