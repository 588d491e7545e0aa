import type { Usage } from "../api/types";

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

/** An item's text for a title: without its `$ command` and its `(id: …)` and `(needs: …)` markers. */
export function titleOf(text: string): string {
  const bare = text.replace(/`\$ [^`]*`|\((?:id|needs):[^()]*\)/g, "").replace(/\s+/g, " ");
  return bare.trim() || text;
}

/** Whether every word of the query is in the text, in any case and order. */
export function matcher(query: string): (text: string) => boolean {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  return (text) => {
    const lower = words.length ? text.toLowerCase() : "";
    return words.every((word) => lower.includes(word));
  };
}
