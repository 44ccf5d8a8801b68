import { setTimeout as delay } from "node:timers/promises";
import { Chat } from "./support/chat";
import type { Completion } from "./support/model";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { expect, test } from "./support/test";

/** Streams numbered words, so that a lost or repeated token changes the text. */
class LongAnswer {
  text = "";
  private count = 0;

  constructor(private readonly completion: Completion) {}

  /** Keeps the tokens coming for as long as `work` takes, and a little before and after. */
  async during(work: () => Promise<unknown>): Promise<void> {
    let working = true;
    const flow = async (): Promise<void> => {
      while (working) await this.burst();
    };
    const flowing = flow();
    try {
      await this.burst();
      await work();
    } finally {
      working = false;
      await flowing;
    }
    await this.burst();
  }

  private async burst(): Promise<void> {
    for (let n = 0; n < 20; n++) {
      const token = `${this.text ? " " : ""}wörd${this.count++}`;
      this.text += token;
      this.completion.say(token);
      await delay(8);
    }
  }
}

test("two tabs get exactly the model's text through a reload and a killed gateway @phone", async ({
  patchbay,
  model,
  chat,
  page,
  context,
}) => {
  const gateway = await patchbay.serve();
  patchbay.agent(gateway);
  await page.goto(gateway.signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("Tell a long story");
  const completion = await model.next();
  const answer = new LongAnswer(completion);
  const other = new Chat(await context.newPage());
  const expectSameText = (): Promise<unknown> => Promise.all([chat, other].map((tab) => tab.expectAnswer(answer.text)));

  await answer.during(async () => {
    await expect(page).toHaveURL(/\/chat\//);
    await other.page.goto(page.url());
    await expect(other.answers).toBeVisible();
  });
  await answer.during(() => other.page.reload());
  await expectSameText();

  await answer.during(async () => {
    await gateway.program.kill("SIGKILL");
    for (const tab of [chat, other]) await expect(tab.connection).toHaveText("Reconnecting…");
    gateway.program.start();
    for (const tab of [chat, other]) await expect(tab.connection).toHaveText("Connected");
  });
  // The run is still going, so no final projection has had the chance to repair anything.
  await expectSameText();
  await answer.during(() => other.page.reload());
  await expectSameText();
  for (const tab of [chat, other]) await expect(tab.button("Stop")).toBeVisible();

  completion.end();
  for (const tab of [chat, other]) await tab.expectIdle();
  await expectSameText();
  for (const tab of [chat, other]) await expect(tab.prompts).toHaveText(["Tell a long story"]);
  expect(model.completions).toHaveLength(1);
});

test("a dropped network loses neither tokens nor a prompt typed meanwhile @phone", async ({
  patchbay,
  model,
  network,
  chat,
  page,
}) => {
  await page.goto(await network.reach((await patchbay.up()).signInUrl));
  await chat.addEndpoint(model.url);
  await chat.send("first");
  const first = await model.next();
  first.say("before");
  await chat.expectAnswer("before");

  network.cut();
  await expect(chat.connection).toHaveText("Reconnecting…");
  first.say(" during");
  network.restore();
  await chat.expectAnswer("before during");
  first.end();
  await chat.expectIdle();

  network.cut();
  await chat.send("second");
  await expect(page.getByText("Saved on this device. It will be sent when the connection is back.")).toBeVisible();
  const address = page.url();
  await page.goto("about:blank");
  network.restore();
  await page.goto(address);
  const second = await model.next();
  expect(second.prompts).toEqual(["first", "second"]);
  await expect(page.getByText("On the machine")).toBeVisible();
  second.end("after");
  await chat.expectIdle();
  await expect(chat.prompts).toHaveText(["first", "second"]);
  await expect(chat.answers).toHaveText(["before during", "after"]);
});

test("a link that dies silently is replaced as soon as the tab wakes", async ({
  patchbay,
  model,
  network,
  chat,
  page,
}) => {
  await page.goto(await network.reach((await patchbay.up()).signInUrl));
  await chat.addEndpoint(model.url);
  await chat.send("hello");
  const completion = await model.next();
  completion.say("seen");
  await chat.expectAnswer("seen");

  network.swallowReplies();
  completion.end(" and missed");
  await page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));
  // Well within the 35 seconds after which silence alone would end the link.
  await expect(chat.answers).toHaveText(["seen and missed"], { timeout: 10_000 });
});

test("a first prompt whose acceptance was lost runs once, and finds its conversation after a restart", async ({
  patchbay,
  model,
  network,
  chat,
  page,
}) => {
  const gateway = await patchbay.serve();
  patchbay.agent(gateway);
  await page.goto(await network.reach(gateway.signInUrl));
  await chat.addEndpoint(model.url);

  network.swallowReplies();
  await chat.send("only once");
  const completion = await model.next();
  await expect(page.getByText("Saved on this device.")).toBeVisible();
  const address = page.url();
  await page.goto("about:blank");
  await gateway.program.kill("SIGKILL");
  gateway.program.start();
  await expect(() => page.goto(address)).toPass();

  await expect(page).toHaveURL(/\/chat\//);
  completion.end("once");
  await chat.expectIdle();
  await chat.expectAnswer("once");
  await expect(chat.prompts).toHaveText(["only once"]);
  expect(model.completions).toHaveLength(1);
});

test("prompts for an offline agent wait, and run in order when it returns", async ({ patchbay, chat, page }) => {
  const gateway = await patchbay.serve();
  await page.goto(gateway.signInUrl);
  await expect(page.getByRole("heading", { name: "Connect your first agent" })).toBeVisible();
  const agent = patchbay.agent(gateway, SCRIPTED_ENGINE);
  await chat.send("one");
  await chat.expectIdle();

  await agent.kill("SIGTERM");
  await expect(page.getByText(/is offline\. Messages wait/)).toBeVisible();
  for (const text of ["two", "never", "three"]) await chat.send(text);
  await expect(page.getByText("Waits at the gateway until")).toHaveCount(3);
  await chat.button("Withdraw").nth(1).click();
  await expect(chat.prompts).toHaveText(["one", "two", "three"]);
  agent.start();
  await expect(chat.answers).toHaveText([/one$/, /two$/, /three$/]);
  await expect(chat.prompts).toHaveText(["one", "two", "three"]);
});

test("a tab that opens after the run's start has left the gateway's window gets all of it", async ({
  patchbay,
  model,
  chat,
  page,
}) => {
  await page.goto((await patchbay.up()).signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("go on and on");
  const completion = await model.next();
  await expect(page).toHaveURL(/\/chat\//);
  const address = page.url();
  await page.goto("about:blank");
  // Thinking between the words keeps them from being merged: 5000 events, where a window holds 4096.
  const words = Array.from({ length: 2500 }, (_, n) => `w${n}`);
  for (const word of words) {
    completion.think("hm");
    completion.say(word);
    await delay(1);
  }
  await page.goto(address);
  completion.say("!");
  await expect(chat.answers).toContainText("w2499!");
  await expect(chat.button("Show earlier steps (4900)")).toBeAttached();
  await expect(chat.prompts).toHaveText(["go on and on"]);
  await expect(page.getByText("Part of this answer is not here yet.")).toHaveCount(0);
});

test("when the agent is killed in mid-run, the answer so far stays and the conversation goes on", async ({
  patchbay,
  model,
  chat,
  page,
}) => {
  const gateway = await patchbay.serve();
  const agent = patchbay.agent(gateway);
  await page.goto(gateway.signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("first");
  (await model.next()).say("so far");
  await chat.expectAnswer("so far");

  await agent.kill("SIGKILL");
  await expect(page.getByText("Waiting for the agent…")).toBeVisible();
  agent.start();
  await expect(chat.button("Try again")).toBeVisible({ timeout: 40_000 });
  await chat.send("second");
  (await model.next()).end("more");
  await expect(chat.answers).toHaveText(["so far", "more"]);
  await page.reload();
  await expect(chat.answers).toHaveText(["so far", "more"]);
});
