import { readFileSync } from "node:fs";
import type { Page, TestInfo } from "@playwright/test";
import { Chat } from "../support/chat";
import { setVisibility } from "../support/line";
import { Narrator } from "../support/narrator";
import { SCRIPTED_ENGINE } from "../support/patchbay";
import { expect, test } from "../support/phone";

/** Shows the tab, and reports how long its answer then takes to have that ending. The time is a figure, not a check. */
async function wakeUntil(page: Page, ending: string, info: TestInfo): Promise<void> {
  const tookMs = await page.evaluate(async (text) => {
    const began = performance.now();
    Object.defineProperty(document, "visibilityState", { value: "visible", configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
    // Well within the 35 seconds after which silence alone would end the link.
    while (!document.querySelector(".answer")?.textContent?.endsWith(text)) {
      if (performance.now() - began > 20_000) throw new Error("the page did not catch up");
      await new Promise(requestAnimationFrame);
    }
    return performance.now() - began;
  }, ending);
  console.log(`${Math.round(tookMs)} ms: ${info.title}`);
}

test("a hidden tab whose socket died shows the whole answer on waking @phone", async ({
  patchbay,
  model,
  line,
  chat,
  page,
}, info) => {
  await page.goto(await line.reach((await patchbay.up()).signInUrl));
  await chat.addEndpoint(model.url);
  await chat.send("hello");
  const completion = await model.next();
  completion.say("seen");
  await chat.expectAnswer("seen");

  await setVisibility(page, "hidden");
  line.die();
  completion.end(" and missed");
  await wakeUntil(page, "seen and missed", info);
  await chat.expectIdle();
});

test("4,000 missed tokens come packed over 400 kbit/s with 300 ms round trips @phone", async ({
  patchbay,
  line,
  chat,
  page,
}, info) => {
  // Words drawn at random from the manual compress worse than its prose does.
  const words = readFileSync(new URL("../../../docs/protocol.md", import.meta.url), "utf8").match(/\b[a-z]+\b/g) ?? [];
  let seed = 1;
  const tokens = Array.from({ length: 4000 }, () => {
    seed = (seed * 48271) % 2147483647;
    return ` ${words[seed % words.length]}`;
  });
  const gateway = await patchbay.serve();
  const narrator = new Narrator();
  try {
    await narrator.connect(gateway.port);
    await narrator.say(["Once"]);
    await page.goto(await line.reach(gateway.signInUrl));
    await expect(chat.connection).toHaveText("Connected");
    await page.goto(new URL(Narrator.route, page.url()).href);
    await chat.expectAnswer("Once");
    await page.waitForLoadState("networkidle");

    await setVisibility(page, "hidden");
    line.die();
    line.throttle(400, 300);
    await narrator.say(tokens);
    const before = line.down.bytes;
    await wakeUntil(page, tokens.slice(-20).join(""), info);
    // Three round trips take 0.9 s of the 2, and this many bytes 0.4 s. As separate events they would be 600,000.
    expect(line.down.bytes - before).toBeLessThan(20_000);
    await narrator.say([" more"]);
    await chat.expectAnswer(`Once${tokens.join("")} more`);
  } finally {
    narrator.stop();
  }
});

test("a tap on Approve shows as sending until it is confirmed, and the first answer wins @phone", async ({
  patchbay,
  network,
  chat,
  page,
  desk,
}) => {
  const { signInUrl } = await patchbay.up(SCRIPTED_ENGINE);
  await page.goto(await network.reach(signInUrl));
  const approveInATunnel = async (prompt: string): Promise<void> => {
    await chat.send(prompt);
    await expect(chat.approval).toBeVisible();
    network.cut();
    await chat.button("Approve").click();
    await expect(chat.approval).toContainText("Sending your answer… It will be sent when the connection is back.");
    await expect(chat.button("Deny")).toBeHidden();
  };
  const comeOut = async (): Promise<void> => {
    network.restore();
    await page.evaluate(() => window.dispatchEvent(new Event("online")));
    await expect(chat.approval).toBeHidden();
    await chat.expectIdle();
  };

  await approveInATunnel("run make");
  await comeOut();
  await approveInATunnel("run make clean");
  await desk.goto(signInUrl);
  await desk.getByRole("link", { name: "Inbox" }).click();
  await new Chat(desk).button("Deny").click();
  await expect(desk.getByRole("region", { name: "Finished" })).toContainText("make clean");
  await comeOut();
  await expect(chat.answers).toHaveText([/It was allowed\.$/, /It was rejected\.$/]);
});
