import react from "@vitejs/plugin-react";
import { defineConfig, type Plugin } from "vitest/config";

/** The service worker keeps the assets that the page names, and a Chinese page starts from its catalog too. */
const nameCatalog: Plugin = {
  name: "name-catalog",
  transformIndexHtml: (_, { bundle = {} }) =>
    Object.values(bundle)
      .filter(({ name }) => name === "zh")
      .map(({ fileName }) => ({ tag: "meta", attrs: { name: "catalog", content: `./${fileName}` }, injectTo: "head" })),
};

export default defineConfig({
  // Relative addresses let one build serve any sub-path.
  base: "./",
  plugins: [react(), nameCatalog],
  build: {
    sourcemap: false,
    chunkSizeWarningLimit: 700,
    license: { fileName: "licenses.txt" },
    rolldownOptions: {
      input: { index: "index.html", sw: "worker/sw.ts" },
      output: {
        // A service worker keeps its name, and serves only what lies beneath it.
        entryFileNames: ({ name }) => (name === "sw" ? "sw.js" : "assets/[name]-[hash].js"),
        // With a top-level await the bundler stops merging chunks, and the page would start from some seventy files.
        codeSplitting: {
          groups: [{ name: "start", tags: ["$initial"], test: (id) => !/\/worker\/\w+\.ts$/.test(id) }],
        },
      },
    },
  },
  server: {
    proxy: {
      "/ws": { target: process.env.PATCHBAY_GATEWAY, ws: true },
      "/api": { target: process.env.PATCHBAY_GATEWAY },
    },
  },
  test: { include: ["src/**/*.test.ts"], testTimeout: 30_000 },
});
