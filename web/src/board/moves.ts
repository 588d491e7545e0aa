import type { Item } from "../api/types";

export interface Move {
  itemId: string;
  beforeItemId: string;
}

export type Side = "before" | "after";

function sibling(items: Item[], item: Item, by: 1 | -1): Item | undefined {
  const siblings = items.filter((other) => other.parent === item.parent);
  return siblings[siblings.findIndex((other) => other.id === item.id) + by];
}

export function isWithin(items: Item[], inner: Item, outerId: string): boolean {
  const parent = inner.parent === undefined ? undefined : items[inner.parent];
  return inner.id === outerId || (parent !== undefined && isWithin(items, parent, outerId));
}

/**
 * The requests that put an item beside another. The daemon only moves an item before another, so the
 * end of a section or of a parent is reached in two steps: go before its last item, then swap.
 */
export function movesBeside(items: Item[], itemId: string, side: Side, target: Item): Move[] {
  if (isWithin(items, target, itemId)) return [];
  const before = { itemId, beforeItemId: target.id };
  if (side === "before") return [before];
  const next = sibling(items, target, 1);
  if (next && next.section === target.section)
    return next.id === itemId ? [] : [{ itemId, beforeItemId: next.id }];
  const swap = { itemId: target.id, beforeItemId: itemId };
  const previous = sibling(items, target, -1);
  return previous?.id === itemId && previous.section === target.section ? [swap] : [before, swap];
}

/** One step among the item's siblings. At the edge of a section, the step only crosses the heading. */
export function movesByStep(items: Item[], item: Item, by: 1 | -1): Move[] {
  const neighbour = sibling(items, item, by);
  if (!neighbour) return [];
  const passesNeighbour = neighbour.section === item.section;
  return movesBeside(items, item.id, (by === 1) === passesNeighbour ? "after" : "before", neighbour);
}
