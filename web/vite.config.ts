import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vite";

/** The daemon serves `name.gz` to browsers that take it, and so never compresses anything itself. */
const precompress: Plugin = {
  name: "precompress",
  writeBundle({ dir = "dist" }, bundle) {
    for (const file of Object.values(bundle)) {
      if (/\.(js|css)$/.test(file.fileName)) {
        const content = file.type === "chunk" ? file.code : file.source;
        writeFileSync(join(dir, `${file.fileName}.gz`), gzipSync(content, { level: 9 }));
      }
    }
  },
};

export default defineConfig({
  plugins: [react(), precompress],
  build: {
    // The content policy allows no data: URLs.
    assetsInlineLimit: 0,
    // The first with light-dark(). Its stand-in for older browsers cannot keep a terminal dark on a light page.
    cssTarget: ["chrome123", "firefox125", "safari17.5"],
    modulePreload: { polyfill: false },
    reportCompressedSize: false,
  },
  server: { proxy: { "/api": { target: process.env.OCTODECK_URL ?? "http://127.0.0.1:8787", ws: true } } },
});
