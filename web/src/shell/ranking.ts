import { folded, matcher } from "../model/format";

export interface Findable {
  label: string;
  detail?: string;
  /** Searched, but not shown. */
  keywords?: string;
}

/**
 * What matches the query, best first: by its label before by anything else. A label that repeats, as one
 * command for each tentacle does, keeps only its first place ahead of the rest.
 */
export function ranked<T extends Findable>(all: T[], query: string): T[] {
  const [matches, wanted, seen] = [matcher(query), folded(query.trim()), new Set<string>()];
  if (!wanted) return all;
  function rankOf({ label, detail = "" }: Findable) {
    const repeat = seen.has(label) ? 1 : 0;
    seen.add(label);
    if (folded(label) === wanted) return repeat * 2;
    if (matches(label)) return 1 + repeat * 2;
    return matches(`${label} ${detail}`) ? 4 + repeat * 2 : 5;
  }
  return all
    .filter(({ label, detail = "", keywords = "" }) => matches(`${label} ${detail} ${keywords}`))
    .map((one) => ({ one, rank: rankOf(one) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ one }) => one);
}
