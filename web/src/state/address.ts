import { useMemo } from "react";
import { create } from "zustand";
import { PAGES } from "../api/scope";
import { parseRoute } from "../model/route";

const current = () => ({ pathname: location.pathname.slice(PAGES.length), search: location.search });
const useAddress = create(current);
addEventListener("popstate", () => useAddress.setState(current()));

/** The whole path of a link within this project, or of one into another. */
export const addressOf = (link: string) => (link.startsWith("/p/") ? link : PAGES + link);

export function navigate(link: string, { replace = false } = {}) {
  if (link.startsWith("/p/")) return location.assign(link);
  const to = addressOf(link);
  if (to === location.pathname + location.search) return;
  history[replace ? "replaceState" : "pushState"](null, "", to);
  useAddress.setState(current());
}

export function useRoute() {
  const pathname = useAddress((address) => address.pathname);
  return useMemo(() => parseRoute(pathname), [pathname]);
}

/** A value kept in the query, so that a link shows the same. Changing it adds nothing to the history. */
export function useQueryValue(name: string): [string, (value: string) => void] {
  const value = useAddress((address) => new URLSearchParams(address.search).get(name) ?? "");
  const setValue = (next: string) => {
    const query = new URLSearchParams(location.search);
    if (next) query.set(name, next);
    else query.delete(name);
    navigate(current().pathname + (query.size ? `?${query}` : ""), { replace: true });
  };
  return [value, setValue];
}
