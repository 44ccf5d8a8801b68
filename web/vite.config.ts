import react from "@vitejs/plugin-react";
import { defineConfig } from "vitest/config";

export default defineConfig({
  // Relative addresses let one build serve any sub-path.
  base: "./",
  plugins: [react()],
  build: { sourcemap: false, chunkSizeWarningLimit: 700, license: { fileName: "licenses.txt" } },
  server: { proxy: { "/ws": { target: process.env.PATCHBAY_GATEWAY, ws: true } } },
  test: { include: ["src/**/*.test.ts"] },
});
