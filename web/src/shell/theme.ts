import { readPreference, writePreference } from "../state/kept";

export const THEMES = ["system", "light", "dark"] as const;
export type Theme = (typeof THEMES)[number];

export function applyStoredTheme() {
  document.documentElement.dataset.theme = readPreference<Theme>("theme") ?? "system";
}

export function setTheme(theme: Theme) {
  writePreference("theme", theme);
  applyStoredTheme();
}
