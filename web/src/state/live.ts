import { create } from "zustand";
import { api, dataOf, Failure } from "../api/client";
import { API } from "../api/scope";
import { openSocket } from "../api/token";
import type { DaemonEvent, Project } from "../api/types";
import { applyEvent, emptyWorld, type World } from "../model/world";

interface Live extends World {
  connection: "connecting" | "online" | "offline" | "unauthorized";
  /** Why the daemon refused, when it did answer. */
  refusal?: Failure;
  project?: Project;
}

export const useLive = create<Live>(() => ({ ...emptyWorld, connection: "connecting" }));

/** A burst of events costs one render. A timer, unlike an animation frame, also fires in a hidden tab. */
const BATCH_MS = 16;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 3000;

let stopCurrent = () => {};

export async function refreshProject() {
  useLive.setState({ project: await dataOf(api.GET("/api/project")) });
}

/** Follows the daemon from now on, through any number of restarts. A call replaces the one before. */
export function connect(retryMs = FIRST_RETRY_MS) {
  stopCurrent();
  let stopped = false;
  let socket: WebSocket | undefined;
  let timer: number | undefined;
  let pending: DaemonEvent[] = [];
  stopCurrent = () => {
    stopped = true;
    clearTimeout(timer);
    socket?.close();
  };

  function retry(failure?: Failure) {
    if (stopped) return;
    const connection = failure?.status === 401 ? "unauthorized" : "offline";
    useLive.setState({ connection, refusal: failure?.status ? failure : undefined });
    clearTimeout(timer);
    if (connection === "offline") {
      timer = window.setTimeout(() => connect(Math.min(retryMs * 2, LAST_RETRY_MS)), retryMs);
    }
  }

  function flush() {
    const events = pending;
    pending = [];
    retryMs = FIRST_RETRY_MS;
    useLive.setState((live) => ({ ...events.reduce<World>(applyEvent, live), connection: "online" }));
  }

  function listen() {
    if (stopped) return;
    socket = openSocket(`${API}/api/events/ws?changes=1`);
    socket.onclose = () => retry();
    socket.onmessage = ({ data }) => {
      if (!stopped && pending.push(JSON.parse(data)) === 1) timer = window.setTimeout(flush, BATCH_MS);
    };
  }

  // A socket does not tell why it was refused, so a plain request goes first.
  refreshProject().then(listen, (thrown) => retry(Failure.from(thrown)));
}

/** Resolves once the events have caught up with something that a request did, or after a few seconds. */
export function caughtUp(isShown: (world: World) => boolean): Promise<void> {
  return new Promise((resolve) => {
    const finish = () => {
      unsubscribe();
      clearTimeout(timer);
      resolve();
    };
    const unsubscribe = useLive.subscribe((live) => isShown(live) && finish());
    const timer = setTimeout(finish, 3000);
    if (isShown(useLive.getState())) finish();
  });
}
