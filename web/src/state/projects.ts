// The user's projects, and a live view of each running one but the one on show.
import { create } from "zustand";
import { clientAt, dataOf, withId } from "../api/client";
import { apiOf, pagesOf, visitedId } from "../api/scope";
import { openSocket } from "../api/token";
import type { ProjectListing } from "../api/types";
import { applyEvent, emptyWorld, type World } from "../model/world";

/** Nothing tells a daemon that another has started. */
const LOOK_EVERY_MS = 5000;

const home = clientAt("");
const sockets = new Map<string, WebSocket>();

export const useProjects = create<{ all: ProjectListing[]; worlds: Record<string, World | undefined> }>(
  () => ({
    all: [],
    worlds: {},
  }),
);

export const isOnShow = ({ id, current }: ProjectListing) =>
  visitedId ? encodeURIComponent(id) === visitedId : current;

function follow(id: string) {
  const socket = openSocket(`${apiOf(id)}/api/events/ws?changes=1`);
  const set = (next: (world: World) => World | undefined) =>
    useProjects.setState(({ worlds }) => ({ worlds: { ...worlds, [id]: next(worlds[id] ?? emptyWorld) } }));
  socket.onmessage = ({ data }) => set((world) => applyEvent(world, JSON.parse(data)));
  socket.onclose = () => {
    sockets.delete(id);
    set(() => undefined);
  };
  sockets.set(id, socket);
}

export async function refreshProjects() {
  const all = await dataOf(home.GET("/api/projects"));
  if (JSON.stringify(all) !== JSON.stringify(useProjects.getState().all)) useProjects.setState({ all });
  for (const project of all)
    if (project.running && !isOnShow(project) && !sockets.has(project.id)) follow(project.id);
}

/** A failure shows as offline, through the page's own connection. */
export function followProjects() {
  const look = () => void refreshProjects().catch(() => {});
  look();
  const timer = setInterval(look, LOOK_EVERY_MS);
  return () => clearInterval(timer);
}

export const startProject = (id: string) =>
  home.POST("/api/projects/{id}/start", withId(id)).then(refreshProjects);

export const boardOf = ({ id, current }: ProjectListing) => (current ? "/" : `${pagesOf(id)}/`);
