import { useState } from "react";
import type { Job } from "../api/types";
import { TextField } from "../ui/Fields";

/** When this browser's clock next shows a time such as "07:00". */
function nextTime(time: string): string {
  const [hours = 0, minutes = 0] = time.split(":").map(Number);
  const next = new Date();
  next.setHours(hours, minutes, 0, 0);
  if (next.getTime() <= Date.now()) next.setDate(next.getDate() + 1);
  return next.toISOString();
}

/** A job's bounds: the form's fields, and the request that they amount to. A time that has passed is not offered again. */
export function useBounds(last: Job["bounds"] = {}) {
  const isAhead = last.until && Date.parse(last.until) > Date.now();
  const [items, setItems] = useState(`${last.maxItems ?? ""}`);
  const [cost, setCost] = useState(`${last.maxCost ?? ""}`);
  const [time, setTime] = useState(
    last.until && isAhead ? new Date(last.until).toTimeString().slice(0, 5) : "",
  );
  const fields = (
    <>
      <TextField
        label="Most items"
        type="number"
        min={1}
        placeholder="All"
        value={items}
        onChange={setItems}
      />
      <TextField
        label="Most dollars"
        type="number"
        min={0}
        step="any"
        placeholder="No bound"
        value={cost}
        onChange={setCost}
      />
      <TextField label="Until" type="time" value={time} onChange={setTime} />
    </>
  );
  const request = {
    maxItems: items ? Number(items) : undefined,
    maxCost: cost ? Number(cost) : undefined,
    until: time ? nextTime(time) : undefined,
  };
  return { fields, request };
}
