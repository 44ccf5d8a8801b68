import { Chat } from "./support/chat";
import { expect, test } from "./support/test";

test("from the printed URL to a chat that is stopped, edited and reloaded @phone", async ({
  patchbay,
  model,
  chat,
  page,
}) => {
  await page.goto((await patchbay.up()).signInUrl);
  await expect(page.getByRole("heading", { name: "Add an engine to start" })).toBeVisible();
  expect(page.url()).not.toContain("token");

  await page.getByLabel("Base URL").fill(model.url);
  await page.getByLabel("API key").fill("sk-secret");
  await chat.button("List models").click();
  await page.getByRole("checkbox", { name: "small" }).check();
  await chat.button("Add endpoint").click();
  await page.getByRole("combobox", { name: "Model" }).selectOption({ label: "small" });

  await chat.send("Show some code");
  const first = await model.next();
  expect([first.request.model, first.authorization]).toEqual(["small", "Bearer sk-secret"]);
  first.think("A constant will do.");
  first.end("Here:\n\n```js\nconst answer = 42;\n```");
  await expect(chat.answers.locator(".hljs-keyword")).toHaveText("const");
  await expect(page.getByText("A constant will do.")).toBeHidden();
  await page.getByText("Thinking").click();
  await expect(page.getByText("A constant will do.")).toBeVisible();
  await chat.expectIdle();

  await chat.send("Go on for ever");
  const second = await model.next();
  second.say("And so on");
  await expect(chat.answers.last()).toHaveText("And so on");
  await chat.button("Stop").click();
  await expect(page.getByText("Stopped")).toBeVisible();
  await expect.poll(() => second.closed).toBe(true);

  await chat.button("Edit message").last().click();
  await page.getByRole("textbox", { name: "Edited message" }).fill("Be brief");
  await chat.button("Resend").click();
  const third = await model.next();
  expect(third.prompts).toEqual(["Show some code", "Be brief"]);
  await expect(chat.prompts).toHaveText(third.prompts);
  third.end("Done.");
  await chat.expectIdle();

  await page.reload();
  await expect(chat.prompts).toHaveText(["Show some code", "Be brief"]);
  await expect(chat.answers).toHaveText([/const answer = 42;/, "Done."]);
  await expect((await chat.sidebar()).getByRole("link", { name: "Show some code" })).toBeVisible();
});

test("prompts sent during a run wait on the machine, and can be removed or run at once @phone", async ({
  patchbay,
  model,
  chat,
  page,
}) => {
  await page.goto((await patchbay.up()).signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("first");
  (await model.next()).say("busy");
  await chat.expectAnswer("busy");

  const queue = page.getByRole("region", { name: "Waiting on the machine" }).getByRole("listitem");
  for (const text of ["unwanted", "later", "urgent"]) await chat.send(text);
  await expect(queue).toHaveText([/unwanted/, /later/, /urgent/]);
  await page.reload();
  await queue.first().getByRole("button", { name: "Remove from queue" }).click();
  await expect(queue).toHaveCount(2);
  await queue.last().getByRole("button", { name: "Run now" }).click();
  (await model.next()).end("at once");
  (await model.next()).end("at last");
  await expect(chat.answers).toHaveText(["busy", "at once", "at last"]);
  await expect(chat.prompts).toHaveText(["first", "urgent", "later"]);
  await expect(queue).toHaveCount(0);
});

test("a failed run shows the model's error and can be tried again", async ({ patchbay, model, chat, page }) => {
  await page.goto((await patchbay.up()).signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("hello");
  (await model.next()).fail("out of credit");
  await expect(page.getByRole("alert")).toContainText("out of credit");
  await page.reload();
  await expect(page.getByRole("alert")).toContainText("out of credit");
  await chat.button("Try again").click();
  (await model.next()).end("hi");
  await chat.expectAnswer("hi");
  await expect(chat.prompts).toHaveText(["hello"]);
  await expect(page.getByRole("alert")).toHaveCount(0);
});

test("a prompt that the agent refuses is kept, and can be edited and sent", async ({
  patchbay,
  model,
  network,
  chat,
  page,
  context,
}) => {
  const { signInUrl } = await patchbay.up();
  await page.goto(await network.reach(signInUrl));
  await chat.addEndpoint(model.url);
  network.cut();
  await chat.send("for a model that is about to go");

  const desk = new Chat(await context.newPage());
  await desk.page.goto(signInUrl);
  await desk.button("Agent settings").click();
  await desk.button("Edit 127.0.0.1").click();
  await desk.page.getByLabel("Models", { exact: true }).fill("large");
  await desk.button("Save endpoint").click();
  await expect(desk.button("New endpoint")).toBeVisible();

  network.restore();
  await expect(page.getByRole("alert")).toContainText("Not delivered.");
  await page.goto(new URL("/", page.url()).href);
  await page.getByRole("link", { name: "for a model that is about to go" }).click();
  await expect(chat.prompts).toHaveText(["for a model that is about to go"]);
  await expect(page.getByRole("combobox", { name: "Model" })).toHaveText("large");
  await chat.button("Edit").click();
  await page.getByRole("textbox", { name: "Edited message" }).fill("for the new one");
  await page.reload();
  await expect(page.getByRole("textbox", { name: "Edited message" })).toHaveValue("for the new one");
  await expect(page.getByRole("combobox", { name: "Model" })).toHaveText("large");
  await chat.button("Resend").click();
  const completion = await model.next();
  expect([completion.request.model, completion.prompts]).toEqual(["large", ["for the new one"]]);
  completion.end("got it");
  await chat.expectAnswer("got it");
});

test("Enter sends, but not while an input method composes or the message is too large", async ({
  patchbay,
  model,
  chat,
  page,
}) => {
  await page.goto((await patchbay.up()).signInUrl);
  await chat.addEndpoint(model.url);
  await chat.composer.fill("x".repeat(513 * 1024));
  await chat.composer.press("Enter");
  await expect(page.getByRole("alert")).toContainText("over 512 KiB");
  expect(await chat.composer.inputValue()).toHaveLength(513 * 1024);

  await chat.composer.fill("你好");
  await chat.composer.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await chat.composer.press("Shift+Enter");
  await chat.composer.pressSequentially("more");
  await chat.composer.press("Enter");
  expect((await model.next()).prompts).toEqual(["你好\nmore"]);
});

test("a finished turn is left untouched by the next run", async ({ patchbay, model, chat, page }) => {
  await page.goto((await patchbay.up()).signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("first");
  (await model.next()).end("A **finished** answer");
  await expect(chat.answers.getByRole("strong")).toHaveText("finished");
  await chat.expectIdle();
  const changes = await chat.answers.evaluateHandle((answer) => {
    const seen = { count: 0, answer };
    const everything = { subtree: true, childList: true, characterData: true, attributes: true };
    new MutationObserver(() => seen.count++).observe(answer, everything);
    new MutationObserver(() => seen.count++).observe(answer.closest(".turn") as Element, {
      subtree: true,
      childList: true,
    });
    return seen;
  });
  await chat.send("second");
  const completion = await model.next();
  await expect(chat.button("Stop")).toBeVisible();
  await expect(chat.button("Edit message")).toHaveCount(0);
  for (let n = 0; n < 200; n++) completion.say(`${n} `);
  completion.end("end");
  await expect(chat.answers.last()).toContainText("199 end");
  await chat.expectIdle();
  expect(await changes.evaluate(({ count, answer }) => [count, answer.isConnected])).toEqual([0, true]);
});

test("a prompt for a conversation that has not loaded keeps that conversation's model", async ({
  patchbay,
  model,
  network,
  chat,
  page,
  context,
}) => {
  const { signInUrl } = await patchbay.up();
  const desk = new Chat(await context.newPage());
  await desk.page.goto(signInUrl);
  await desk.addEndpoint(model.url);
  await desk.button("Agent settings").click();
  await desk.button("Edit 127.0.0.1").click();
  await desk.page.getByLabel("Models", { exact: true }).fill("small, large");
  await desk.button("Save endpoint").click();
  await expect(desk.button("New endpoint")).toBeVisible();
  await desk.page.reload();
  await page.goto(await network.reach(signInUrl));
  await page.getByRole("combobox", { name: "Model" }).selectOption("small");
  network.cut();

  await desk.page.getByRole("combobox", { name: "Model" }).selectOption("large");
  await desk.send("one");
  (await model.next()).end("Done.");
  await desk.expectAnswer("Done.");
  await page.evaluate((hash) => location.assign(hash), new URL(desk.page.url()).hash);
  await expect(page.getByRole("heading", { name: "Conversation", exact: true })).toBeVisible();
  await chat.send("two");
  network.restore();
  expect((await model.next()).request.model).toBe("large");
});
