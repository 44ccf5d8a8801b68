import { loadavg } from "node:os";
import type { Page } from "@playwright/test";
import { provide } from "../support/project";
import { expect, test } from "../support/workspace";

const ROUNDS = 21;
/** Long enough for any backlog between the program and the screen to build up. */
const FLOOD_MS = 1000;

/** With Ctrl held down, presses C. Times it from the key press to the frame that shows the shell's prompt, by the page's own clock. */
async function timeInterrupt(page: Page): Promise<number> {
  const watch = await page.evaluateHandle(() => ({
    elapsed: new Promise<number>((resolve) => {
      const look = (pressed: number): void => {
        if (/[$#]/.test(document.querySelector(".xterm-rows")?.textContent ?? "")) resolve(performance.now() - pressed);
        else requestAnimationFrame(() => look(pressed));
      };
      addEventListener("keydown", ({ timeStamp }) => look(timeStamp), { capture: true, once: true });
    }),
  }));
  await page.keyboard.press("c");
  return watch.evaluate(({ elapsed }) => elapsed);
}

test("how soon Ctrl-C stops yes", async ({ patchbay, workspace, page }) => {
  provide(patchbay.bin, "yes");
  await page.goto((await patchbay.up()).signInUrl);
  const terminal = await workspace.newTerminal();
  const times: number[] = [];
  for (let round = 0; round < ROUNDS; round++) {
    await terminal.run("yes");
    await page.keyboard.down("Control");
    await page.waitForTimeout(FLOOD_MS);
    expect((await terminal.lines()).join("")).toMatch(/^y+$/);
    times.push(Math.round(await timeInterrupt(page)));
    await page.keyboard.up("Control");
  }
  times.sort((a, b) => a - b);
  console.log(`median ${times[ROUNDS >> 1]} ms, slowest ${times.at(-1)} ms, load ${loadavg()[0]?.toFixed(1)}`);
});
