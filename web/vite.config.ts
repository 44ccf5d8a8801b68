import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Relative addresses let one build serve any sub-path.
  base: "./",
  plugins: [react()],
  build: {
    sourcemap: false,
    chunkSizeWarningLimit: 700,
    license: { fileName: "licenses.txt" },
    rolldownOptions: {
      input: { index: "index.html", sw: "worker/sw.ts" },
      // A service worker keeps its name, and serves only what lies beneath it.
      output: { entryFileNames: ({ name }) => (name === "sw" ? "sw.js" : "assets/[name]-[hash].js") },
    },
  },
  server: {
    proxy: {
      "/ws": { target: process.env.PATCHBAY_GATEWAY, ws: true },
      "/api": { target: process.env.PATCHBAY_GATEWAY },
    },
  },
  test: { include: ["src/**/*.test.ts"] },
});
