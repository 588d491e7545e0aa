// Under `/p/ID/`, the deck shows another of the user's projects, through the daemon that served the page.

export const visitedId = /^\/p\/([^/]+)/.exec(location.pathname)?.[1];

export const pagesOf = (projectId: string) => `/p/${encodeURIComponent(projectId)}`;
export const apiOf = (projectId: string) => `/api/projects/${encodeURIComponent(projectId)}`;

/** What the paths of this page's links and requests begin with. */
export const PAGES = visitedId ? `/p/${visitedId}` : "";
export const API = visitedId ? `/api/projects/${visitedId}` : "";
