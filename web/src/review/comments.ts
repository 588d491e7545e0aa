import { useDraft } from "../state/kept";

export interface LineComment {
  path: string;
  line: number;
  /** The line was removed, so its number is one of the old file. */
  isRemoved: boolean;
  code: string;
  text: string;
}

export type CommentedLine = Omit<LineComment, "text">;

const NONE: LineComment[] = [];
const MAX_QUOTED_CHARS = 200;

export const isOnLine = (comment: CommentedLine, { path, line, isRemoved, code }: CommentedLine) =>
  comment.path === path && comment.line === line && comment.isRemoved === isRemoved && comment.code === code;

export const placeOf = ({ path, line, isRemoved }: CommentedLine) =>
  `${path}:${line}${isRemoved ? " (removed)" : ""}`;

export const written = (comments: LineComment[]) => comments.filter((comment) => comment.text.trim());

/** A run's unsent comments. They are saved as they are typed. */
export function useComments(runId: string) {
  const [comments = NONE, setComments] = useDraft<LineComment[]>(`comments:${runId}`);
  const others = (line: CommentedLine) => comments.filter((comment) => !isOnLine(comment, line));
  return {
    comments,
    write: (line: CommentedLine, text: string) => setComments([...others(line), { ...line, text }]),
    remove: (line: CommentedLine) => setComments(others(line)),
    clear: () => setComments(undefined),
  };
}

/** The one rejection that a remark and the line comments amount to, in the order of the files. */
export function feedbackOf(remark: string, comments: LineComment[]): string {
  const notes = written(comments)
    .sort((a, b) => a.path.localeCompare(b.path) || a.line - b.line)
    .map(
      (comment) =>
        `${placeOf(comment)}\n> ${comment.code.slice(0, MAX_QUOTED_CHARS)}\n${comment.text.trim()}`,
    );
  return [remark.trim(), ...notes].filter(Boolean).join("\n\n");
}
