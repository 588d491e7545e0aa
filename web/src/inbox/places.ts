// Where each card stands in the inbox. An order that follows the needs would move buttons under a pointer.
import type { Need } from "../model/attention";

export interface Place {
  /** Never used twice, though a need may come back. */
  id: number;
  /** Neighbours of one kind share a heading. This is the id of the first that stood under it. */
  group: number;
  need: Need;
  /** Its need is over, and it only keeps the cards below it where they are. */
  isVacated: boolean;
}

export interface Arrangement {
  places: Place[];
  lastId: number;
}

/** New needs go below all others. The places of those that are over stay for as long as `keepsPlaces`. */
export function arrange(before: Arrangement, needs: Need[], keepsPlaces: boolean): Arrangement {
  const unplaced = new Map(needs.map((need) => [need.key, need]));
  const places: Place[] = [];
  for (const place of before.places) {
    const need = place.isVacated ? undefined : unplaced.get(place.need.key);
    if (need) unplaced.delete(need.key);
    if (need || keepsPlaces) places.push({ ...place, need: need ?? place.need, isVacated: !need });
  }
  let { lastId } = before;
  for (const need of unplaced.values()) {
    const above = places.at(-1);
    const id = ++lastId;
    places.push({ id, group: above?.need.kind === need.kind ? above.group : id, need, isVacated: false });
  }
  return { places, lastId };
}

export function groupsOf(places: Place[]) {
  const groups = new Map<number, { id: number; kind: Need["kind"]; places: Place[] }>();
  for (const place of places) {
    const group = groups.get(place.group) ?? { id: place.group, kind: place.need.kind, places: [] };
    group.places.push(place);
    groups.set(group.id, group);
  }
  return [...groups.values()];
}
