import type { Usage } from "../api/types";
import { plainWords } from "./markdown";

export const plural = (count: number, noun: string) =>
  `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

export function duration(milliseconds: number): string {
  const seconds = Math.max(0, Math.floor(milliseconds / 1000));
  const [minutes, hours] = [Math.floor(seconds / 60), Math.floor(seconds / 3600)];
  if (seconds < 60) return `${seconds}s`;
  if (minutes < 60) return `${minutes}m ${seconds % 60}s`;
  if (hours < 24) return `${hours}h ${minutes % 60}m`;
  return `${Math.floor(hours / 24)}d ${hours % 24}h`;
}

export const ago = (milliseconds: number) =>
  milliseconds < 60_000 ? "just now" : `${duration(milliseconds).split(" ")[0]} ago`;

export const dateTime = (iso: string) =>
  new Date(iso).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const compact = new Intl.NumberFormat("en", { notation: "compact" }).format;

export const dollars = (amount: number) => `$${amount.toFixed(2)}`;

export function usageSummary({ inputTokens, outputTokens, costUsd }: Usage): string {
  const tokens = `${compact(inputTokens + outputTokens)} tokens`;
  return costUsd === undefined ? tokens : `${tokens}, ${dollars(costUsd)}`;
}

export const shortCommit = (commit: string) => commit.slice(0, 7);

/** Some inputs take the markdown lexer quadratic time; a longer line is shown as it is. */
export const MAX_INLINE_CHARS = 2000;

/** The `(id: …)`, `(needs: …)` and `(agent: …)` at the end of an item, apart from the rest of its text. */
export function splitMarkers(text: string): { body: string; markers: string[] } {
  const [found, marker] = /\(((?:id|needs|agent):[^()`]*)\)$/.exec(text) ?? [];
  const rest = found && text.slice(0, -found.length).trimEnd();
  if (!marker || !rest) return { body: text, markers: [] };
  const { body, markers } = splitMarkers(rest);
  return { body, markers: [...markers, marker] };
}

/** An item as plain words for a title: without its markdown, its `$ command` and its markers. */
export function titleOf(text: string): string {
  const words = plainWords(splitMarkers(text).body.slice(0, MAX_INLINE_CHARS));
  return words.replace(/\s+/g, " ").trim() || text;
}

/** Without case and accents. */
export const folded = (text: string) =>
  text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase();

/** Whether every word of the query is in the text, in any case and order, with or without accents. */
export function matcher(query: string): (text: string) => boolean {
  const words = folded(query).split(/\s+/).filter(Boolean);
  return (text) => {
    const plain = words.length ? folded(text) : "";
    return words.every((word) => plain.includes(word));
  };
}
