// Every edit names its item by id, so a line added by hand meanwhile cannot make it hit another.
import { api, withId } from "../api/client";
import type { Item } from "../api/types";
import type { Move } from "./moves";
import type { Rewording } from "./rewording";

const TODO = "/api/deck/tentacles/{id}/todo";

export const addItem = (tentacleId: string, text: string) =>
  api.POST(TODO, { ...withId(tentacleId), body: { text } });

export const toggleItem = (tentacleId: string, item: Item, client = api) =>
  client.PATCH(`${TODO}/toggle`, { ...withId(tentacleId), body: { itemId: item.id, done: !item.done } });

export const rewordItem = ({ tentacleId, itemId, text, original }: Rewording) =>
  api.PATCH(`${TODO}/edit`, { ...withId(tentacleId), body: { itemId, text, replaces: original } });

export async function moveItems(tentacleId: string, moves: Move[]) {
  for (const body of moves) await api.POST(`${TODO}/move`, { ...withId(tentacleId), body });
}
