const NO_NEWLINE = "\\ No newline at end of file";

/** What a patch changes that its lines do not show. */
export function odditiesOf(patch: string): string[] {
  const start = patch.search(/^@@ /m);
  const lines = start < 0 ? [] : patch.slice(start).split("\n");
  const side = (sign: string) => lines.flatMap((line) => (line.startsWith(sign) ? line.slice(1) : []));
  const [removed, added] = [side("-"), side("+")];
  const gainsCr = (before: string[], after: Set<string>) => before.some((line) => after.has(`${line}\r`));
  const endsBare = (sign: string) =>
    lines.some((line, index) => line.startsWith(sign) && lines[index + 1] === NO_NEWLINE);
  const modes = /^old mode (\d+)\nnew mode (\d+)$/m.exec(patch);
  return [
    modes && `mode ${modes[1]} → ${modes[2]}`,
    gainsCr(removed, new Set(added)) && "line ends LF → CRLF",
    gainsCr(added, new Set(removed)) && "line ends CRLF → LF",
    endsBare("+") && !endsBare("-") && "no final newline",
    endsBare("-") && !endsBare("+") && added.length > 0 && "final newline added",
  ].flatMap((oddity) => oddity || []);
}
