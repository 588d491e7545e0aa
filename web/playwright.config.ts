import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";

const onPath = (name: string) => (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, name));
const browser =
  process.env.CHROMIUM ?? ["chromium", "chromium-browser", "google-chrome"].flatMap(onPath).find(existsSync);

export default defineConfig({
  testDir: "e2e",
  testMatch: process.env.DECK_PICTURES ? "*.pictures.ts" : "*.spec.ts",
  outputDir: "../target/deck-tests",
  // Only a failing test waits this long.
  timeout: 300_000,
  expect: { timeout: 60_000 },
  workers: 1,
  forbidOnly: true,
  reporter: "list",
  use: {
    viewport: { width: 1440, height: 900 },
    actionTimeout: 60_000,
    reducedMotion: "reduce",
    screenshot: "only-on-failure",
    // Without WebGL the terminal draws with elements, whose text a test can read.
    launchOptions: { executablePath: browser, args: ["--disable-gpu", "--disable-3d-apis"] },
  },
});
