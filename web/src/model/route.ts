export type Route =
  | { view: "board" }
  | { view: "inbox" }
  | { view: "digest" }
  | { view: "terminals"; terminalId?: string }
  | { view: "review"; runId?: string }
  | { view: "tentacle"; tentacleId: string; tab: "items" | "files" | "runs"; file?: string }
  | { view: "unknown" };

const path = (...segments: (string | undefined)[]) =>
  `/${segments.flatMap((segment) => (segment === undefined ? [] : encodeURIComponent(segment))).join("/")}`;

export const links = {
  board: "/",
  inbox: "/inbox",
  digest: "/digest",
  terminals: (terminalId?: string) => path("terminals", terminalId),
  review: (runId?: string) => path("review", runId),
  tentacle: (tentacleId: string) => path("tentacles", tentacleId),
  files: (tentacleId: string, file?: string) => path("tentacles", tentacleId, "files", file),
  runs: (tentacleId: string) => path("tentacles", tentacleId, "runs"),
};

function segmentsOf(pathname: string): string[] | undefined {
  try {
    return pathname.split("/").filter(Boolean).map(decodeURIComponent);
  } catch {
    return undefined;
  }
}

export function parseRoute(pathname: string): Route {
  const segments = segmentsOf(pathname);
  if (!segments) return { view: "unknown" };
  const [view, id, tab = "items", file] = segments;
  if (view === undefined) return { view: "board" };
  if (view === "inbox" || view === "digest") return { view };
  if (view === "terminals") return { view, terminalId: id };
  if (view === "review") return { view, runId: id };
  if (view === "tentacles" && id && (tab === "items" || tab === "files" || tab === "runs")) {
    return { view: "tentacle", tentacleId: id, tab, file };
  }
  return { view: "unknown" };
}
