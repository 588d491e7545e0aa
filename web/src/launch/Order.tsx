import type { Turn } from "../api/types";
import { plural, titleOf } from "../model/format";
import { Sentence } from "../ui/Notice";

const MAX_SHOWN = 200;

/** The order in which a job would start its items, and why. */
export function Order({ turns }: { turns: Turn[] }) {
  if (turns.length === 0) return null;
  const started = turns.filter(({ round }) => round);
  const others = turns.length - started.length;
  return (
    <section className="panel order" aria-label="Order">
      <div className="panel-header" role="status">
        {plural(started.length, "item")} in {plural(started.at(-1)?.round ?? 0, "round")}
        {others > 0 && `, and ${others} that it would not start`}
      </div>
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <ol tabIndex={0}>
        {turns.slice(0, MAX_SHOWN).map(({ itemId, text, line, round, forPerson, reason }) => (
          <li key={itemId}>
            <b title={round ? `Round ${round}` : "It would not start"}>{round ?? "–"}</b>
            <span>{titleOf(text)}</span>
            <small>
              Line {line}
              {forPerson && ", for you to do"}: <Sentence text={reason ?? "its turn is now"} />
            </small>
          </li>
        ))}
      </ol>
      {turns.length > MAX_SHOWN && (
        <p className="muted">
          <code>octodeck run --dry-run</code> shows the other {turns.length - MAX_SHOWN}.
        </p>
      )}
    </section>
  );
}
