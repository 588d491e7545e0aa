import type { Item } from "../api/types";

export interface Candidate {
  item: Item;
  /** Optional and in-progress items start only when a person picks them. */
  startsUnasked: boolean;
}

/** The open items that a swarm could take. One that would be done as part of another is not offered. */
export function swarmCandidates(items: Item[]): Candidate[] {
  const candidates: Candidate[] = [];
  const optional = new Set<number | undefined>();
  const taken = new Set<number | undefined>();
  for (const item of items) {
    if (item.optional || optional.has(item.parent)) optional.add(item.index);
    const startsUnasked = !item.done && !item.inProgress && !optional.has(item.index);
    if (startsUnasked || taken.has(item.parent)) taken.add(item.index);
    if (!item.done && !taken.has(item.parent)) candidates.push({ item, startsUnasked });
  }
  return candidates;
}
