import { GitPullRequestArrow, Inbox, ListChecks, SquareTerminal, Sunrise } from "lucide-react";
import { links } from "../model/route";

export const VIEWS = [
  { view: "board", label: "Board", icon: ListChecks, href: links.board, shortcut: "g b" },
  { view: "inbox", label: "Needs you", icon: Inbox, href: links.inbox, shortcut: "g n" },
  { view: "terminals", label: "Terminals", icon: SquareTerminal, href: links.terminals(), shortcut: "g t" },
  { view: "review", label: "Review", icon: GitPullRequestArrow, href: links.review(), shortcut: "g r" },
  { view: "digest", label: "Digest", icon: Sunrise, href: links.digest, shortcut: "g d" },
] as const;
