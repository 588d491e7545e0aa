import type { Run } from "../api/types";
import { titleOf } from "../model/format";
import type { Status } from "../model/status";
import { useLive } from "../state/live";

type Place = NonNullable<Run["queue"]>;

export const QUEUE_STATUS: Record<Place["step"], Status> = {
  waiting: { label: "Waiting", tone: "quiet" },
  checking: { label: "Checking", tone: "working", isMoving: true },
  failed: { label: "Failed", tone: "stuck" },
  passed: { label: "Passed", tone: "done" },
  landing: { label: "Landing", tone: "done", isMoving: true },
  parked: { label: "Parked", tone: "stuck" },
};

/** What happens to a run in the merge queue, and on top of what. */
export function QueueNote({ place: { note, onTopOf, step }, base }: { place: Place; base?: string }) {
  const ahead = useLive((live) => live.runs.get(onTopOf ?? ""));
  const under = ahead ? `“${titleOf(ahead.itemText)}”` : step === "checking" && base;
  return under ? `On top of ${under}. ${note}` : note;
}
