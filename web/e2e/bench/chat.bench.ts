import { loadavg } from "node:os";
import { fileURLToPath } from "node:url";
import type { Page } from "@playwright/test";
import type { Chat } from "../support/chat";
import { type Patchbay, SCRIPTED_ENGINE } from "../support/patchbay";
import { expect, test } from "../support/test";
import { type Cost, Meter, median } from "./meter";
import { passage } from "./passage.mjs";

const OPENINGS = 5;
const ANSWER_LENGTH = 200_000;
const SAMPLED_CHUNKS = 20;

test.use({ viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true });
test.setTimeout(300_000);

function report(figures: string): void {
  console.log(`${figures} (load ${loadavg()[0]?.toFixed(1)})`);
}

function describe(costs: Cost[], pick: (values: number[]) => number): string {
  const [wall, cpu] = [pick(costs.map((cost) => cost.wall)), pick(costs.map((cost) => cost.cpu))];
  return `${wall.toFixed(0)} ms, CPU ${cpu.toFixed(0)} ms`;
}

async function openLongConversation(patchbay: Patchbay, chat: Chat): Promise<void> {
  const agent = fileURLToPath(new URL("long-agent.mjs", import.meta.url));
  const gateway = await patchbay.up(["--engine", `Long='${process.execPath}' '${agent}' '${patchbay.project}'`]);
  await chat.page.goto(gateway.signInUrl);
  await (await chat.sidebar()).getByRole("button", { name: /^A long one/ }).click();
  await expect(chat.prompts.last()).toHaveText("Why does step 2500 fail?", { timeout: 120_000 });
  await expect(chat.prompts).toHaveCount(40);
}

function go(page: Page, hash: string): Promise<number> {
  return page.evaluate((to) => {
    location.hash = to;
    return performance.now();
  }, hash);
}

for (const locale of ["en-US", "zh-CN"]) {
  test(`JavaScript of a first load, ${locale}`, async ({ patchbay, chat, page, browser }) => {
    const { signInUrl } = await patchbay.up(SCRIPTED_ENGINE);
    await page.goto(signInUrl);
    await chat.send("some **Markdown**");
    await chat.expectIdle();

    const storageState = await page.context().storageState();
    const fresh = await browser.newPage({ storageState, locale });
    await fresh.goto(page.url());
    await expect(fresh.locator(".answer strong")).toHaveText("Markdown");
    await fresh.waitForLoadState("networkidle");
    const sizes = await fresh.evaluate(() =>
      (performance.getEntriesByType("resource") as PerformanceResourceTiming[])
        .filter(({ name }) => name.endsWith(".js"))
        .map(({ encodedBodySize }) => encodedBodySize),
    );
    await fresh.close();
    const bytes = sizes.reduce((sum, size) => sum + size, 0);
    report(`first load, ${locale}: ${(bytes / 1000).toFixed(1)} KB in ${sizes.length} files; target 200 KB`);
    expect(bytes).toBeLessThanOrEqual(200_000);
  });
}

test("opening 5,000 messages, and streaming into them", async ({ patchbay, chat, page }) => {
  await openLongConversation(patchbay, chat);
  const { hash } = new URL(page.url());
  const meter = await Meter.throttling(page);
  const openings: Cost[] = [];
  for (let round = 0; round < OPENINGS; round++) {
    // A page that has shown no conversation yet, so that no code is warm.
    await go(page, hash.replace(/\/chat\/.*/, ""));
    await page.reload();
    await page.getByText("What shall we work on?").waitFor();
    const before = await meter.cpu();
    const drawn = meter.drawn("That settles step 2500.");
    const began = await go(page, hash);
    openings.push({ wall: (await drawn) - began, cpu: (await meter.cpu()) - before });
  }
  report(`opening, median of ${OPENINGS}: ${describe(openings, median)}; target 1,000 ms`);

  await expect(chat.prompts).toHaveCount(40);
  await chat.composer.fill("go on");
  const send = await chat.button("Send").elementHandle();
  let seconds = 0;
  const tasks = await meter.tasks(async () => {
    const began = performance.now();
    await send?.evaluate((button: HTMLElement) => button.click());
    await meter.drawn("The last token.");
    seconds = (performance.now() - began) / 1000;
    // The end of the run brings history again. A locator's search of the page would count as a task.
    await page.waitForFunction(() => document.querySelector(".turn.last .turn-foot"));
    await page.waitForTimeout(2000);
  });
  expect(tasks.length).toBeGreaterThan(100);
  const over = (kind: keyof Cost): number => tasks.filter((task) => task[kind] > 100).length;
  const longest = describe(tasks, (values) => values.reduce((a, b) => Math.max(a, b)));
  report(
    `4,000 tokens in ${seconds.toFixed(1)} s: longest task ${longest}; over 100 ms: ${over("wall")}, by CPU ${over("cpu")}; target none`,
  );
});

const SHAPES: Record<string, { opening: string; chunk(n: number): string }> = {
  mixed: { opening: "", chunk: (n) => `${passage(n)}Mark ${n}.\n\n` },
  "one list": { opening: "", chunk: (n) => `${"- An item with **some** words in it\n".repeat(19)}- Mark ${n}.\n` },
  "one code block": {
    opening: "```\n",
    chunk: (n) => `${"total += round(line.cents * rate);\n".repeat(19)}// Mark ${n}.`,
  },
};

for (const [shape, { opening, chunk }] of Object.entries(SHAPES)) {
  test(`the first and last chunks of 200 KB, ${shape}`, async ({ patchbay, model, chat, page }) => {
    await page.goto((await patchbay.up()).signInUrl);
    await chat.addEndpoint(model.url);
    const meter = await Meter.throttling(page);
    let n = 0;
    const answer = async (length: number): Promise<[number, number]> => {
      await chat.send("write");
      const completion = await model.next();
      const sample = async (): Promise<number> => {
        const before = await meter.cpu();
        for (let count = 0; count < SAMPLED_CHUNKS; count++) {
          completion.say(chunk(++n));
          await meter.drawn(`Mark ${n}.`);
        }
        return ((await meter.cpu()) - before) / SAMPLED_CHUNKS;
      };
      completion.say(opening);
      const first = await sample();
      for (let sent = 2 * SAMPLED_CHUNKS * chunk(n).length; sent < length; sent += chunk(n).length)
        completion.say(chunk(++n));
      await meter.drawn(`Mark ${n}.`);
      const last = await sample();
      completion.end();
      await page.locator(".turn.last .turn-foot").waitFor();
      return [first, last];
    };
    // Cold code would make the first chunks look dear, and so the last ones cheap.
    await answer(0);
    const [first, last] = await answer(ANSWER_LENGTH);
    report(
      `200 KB, ${shape}: CPU ${first.toFixed(1)} ms a chunk at first, ${last.toFixed(1)} ms at last, ratio ${(last / first).toFixed(2)}`,
    );
  });
}
