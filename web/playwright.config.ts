import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { defineConfig } from "@playwright/test";
import { LAN_HOST } from "./e2e/support/proxies";

function findChromium(...preferred: string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const names = [...preferred, "chromium", "chromium-browser", "google-chrome"];
  const found = process.env.CHROMIUM || names.flatMap((name) => folders.map((dir) => join(dir, name))).find(existsSync);
  if (!found) throw new Error("No Chromium on PATH. Install it, or set CHROMIUM to its executable.");
  return found;
}

// The only names that resolve lead to loopback, and browsers treat them like any other plain-HTTP host.
const args = [
  "--no-proxy-server",
  `--host-resolver-rules=MAP ${LAN_HOST} 127.0.0.1, MAP *.${LAN_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
];
// The shell takes a third less CPU, but has no notifications and installs no app.
const shell = { launchOptions: { executablePath: findChromium("chromium-headless-shell"), args } };
const NEED_FULL_BROWSER = ["phone/app.spec.ts", "phone/language.spec.ts"];

const desktop = { viewport: { width: 1440, height: 900 } };
const phone = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };

export default defineConfig({
  testDir: "e2e",
  globalSetup: "./e2e/support/build.ts",
  fullyParallel: true,
  workers: 2,
  forbidOnly: true,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  reporter: "list",
  use: {
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
    // Playwright cannot see or route what a service worker answers, so only the tests of that allow one.
    serviceWorkers: "block",
    // Endless animations cost a browser without a GPU most of a core.
    contextOptions: { reducedMotion: "reduce" },
    launchOptions: { executablePath: findChromium(), args },
  },
  projects: [
    // A test runs at one size, except that axe looks at both.
    {
      name: "desktop",
      testIgnore: ["gemini/**", "phone/**"],
      grepInvert: /^(?!.*axe finds).*@phone/,
      use: { ...desktop, ...shell },
    },
    { name: "phone", testIgnore: ["gemini/**", ...NEED_FULL_BROWSER], grep: /@phone/, use: { ...phone, ...shell } },
    { name: "app", testMatch: NEED_FULL_BROWSER, use: phone },
    { name: "gemini", testMatch: "gemini/*.spec.ts", use: desktop },
    { name: "bench", testMatch: "bench/*.bench.ts", use: desktop },
  ],
});
