import { ago, dateTime, duration } from "../model/format";
import type { Progress, Stage, Status } from "../model/status";
import { useNow } from "../state/useNow";

export function Dot({ status }: { status: Status }) {
  return <span className={`dot ${status.tone} ${status.isMoving ? "moving" : ""}`} />;
}

export function Badge({ status }: { status: Status }) {
  return (
    <span className={`badge ${status.tone}`}>
      <Dot status={status} />
      {status.label}
    </span>
  );
}

export function Elapsed({ from, to }: { from: string; to?: string }) {
  const text = useNow((now) => duration((to ? Date.parse(to) : now) - Date.parse(from)));
  return <span className="figure">{text}</span>;
}

export function Ago({ at }: { at: string }) {
  const text = useNow((now) => ago(now - Date.parse(at)));
  return (
    <time dateTime={at} title={dateTime(at)}>
      {text}
    </time>
  );
}

const STAGES: [Stage, string][] = [
  ["done", "done"],
  ["review", "in review"],
  ["working", "working"],
  ["stuck", "stuck"],
  ["open", "open"],
];

const present = (progress: Progress) => STAGES.filter(([stage]) => progress[stage] > 0);

export function ProgressBar({ progress }: { progress: Progress }) {
  const parts = present(progress).map(([stage, name]) => `${progress[stage]} ${name}`);
  const label = parts.join(", ") || "No items";
  return (
    <span className="progress" role="img" aria-label={label} title={label}>
      {present(progress).map(([stage]) => (
        <span key={stage} className={stage} style={{ flexGrow: progress[stage] }} />
      ))}
    </span>
  );
}

export function ProgressLegend({ progress }: { progress: Progress }) {
  return (
    <span className="legend">
      {present(progress).map(([stage, name]) => (
        <span key={stage}>
          <span className={`dot ${stage}`} />
          <b>{progress[stage].toLocaleString("en")}</b> {name}
        </span>
      ))}
    </span>
  );
}
