import type { Terminal } from "../api/types";

export interface Branch {
  terminal: Terminal;
  depth: number;
}

/** Every terminal once, oldest first, with each one's children right after it. */
export function terminalTree(terminals: Iterable<Terminal>): Branch[] {
  const all = [...terminals].sort((a, b) => a.createdAt.localeCompare(b.createdAt));
  const ids = new Set(all.map(({ terminalId }) => terminalId));
  const branches = new Map<Terminal, Branch>();

  function add(terminal: Terminal, depth: number) {
    if (branches.has(terminal)) return;
    branches.set(terminal, { terminal, depth });
    for (const child of all) if (child.parentTerminalId === terminal.terminalId) add(child, depth + 1);
  }

  for (const terminal of all) if (!ids.has(terminal.parentTerminalId ?? "")) add(terminal, 0);
  // Ids are reused, so parents can form a loop that has no root.
  for (const terminal of all) add(terminal, 0);
  return [...branches.values()];
}

/** A terminal, and all those under it. */
export function familyOf(terminals: Iterable<Terminal>, terminalId: string): Terminal[] {
  const tree = terminalTree(terminals);
  const [head, ...rest] = tree.slice(tree.findIndex(({ terminal }) => terminal.terminalId === terminalId));
  if (head?.terminal.terminalId !== terminalId) return [];
  const end = rest.findIndex(({ depth }) => depth <= head.depth);
  return [head, ...(end < 0 ? rest : rest.slice(0, end))].map(({ terminal }) => terminal);
}
