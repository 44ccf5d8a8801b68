import type { Page } from "@playwright/test";
import { PhoneLine } from "./line";
import { test as base, expect } from "./test";

interface Fixtures {
  line: PhoneLine;
  /** A browser of its own, which shares no storage with `page`. */
  desk: Page;
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  line: async ({}, use) => {
    const line = new PhoneLine();
    await use(line);
    line.stop();
  },

  desk: async ({ browser }, use) => {
    const context = await browser.newContext({
      viewport: { width: 1440, height: 900 },
      isMobile: false,
      hasTouch: false,
    });
    await use(await context.newPage());
    await context.close();
  },
});

export { expect };
