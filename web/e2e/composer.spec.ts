import { Chat } from "./support/chat";
import { DESK_ENGINE } from "./support/desk";
import { expect, test } from "./support/test";

test("queued messages are edited and removed, and a draft survives a reload @phone", async ({
  patchbay,
  model,
  chat,
  page,
}) => {
  await page.goto((await patchbay.up()).signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("one");
  const first = await model.next();
  await expect(chat.button("Stop")).toBeVisible();
  const long = `two ${"word ".repeat(80)}end`;
  for (const text of [long, "three"]) await chat.send(text);
  const queued = page.getByRole("region", { name: "Waiting on the machine" }).getByRole("listitem");
  await expect(queued).toHaveCount(2);
  await queued.last().getByRole("button", { name: "Remove from queue" }).click();
  await expect(queued).toHaveCount(1);

  const editor = page.getByRole("textbox", { name: "Edited message" });
  await chat.button("Edit queued message").click();
  await expect(editor).toHaveValue(long);
  await editor.fill("dropped");
  await chat.button("Cancel").click();
  await chat.button("Edit queued message").click();
  await expect(editor).toHaveValue(long);
  await editor.fill("two, edited");
  await chat.openNew();
  await expect(editor).toBeHidden();
  await page.goBack();
  await chat.button("Edit queued message").click();
  await expect(editor).toHaveValue("two, edited");
  first.end("Done.");
  await expect(chat.button("Stop")).toBeHidden();
  await chat.button("Save").click();
  const second = await model.next();
  expect(second.prompts).toEqual(["one", "two, edited"]);
  second.end("Done too.");

  await chat.composer.fill("half a thought");
  await page.reload();
  await expect(chat.composer).toHaveValue("half a thought");
  await expect(chat.prompts).toHaveText(["one", "two, edited"]);

  const otherTab = new Chat(await page.context().newPage());
  await otherTab.page.goto(page.url());
  await otherTab.composer.fill("a whole thought");
  await expect(chat.composer).toHaveValue("a whole thought");
  await otherTab.button("Send").click();
  await expect(chat.composer).toHaveValue("");
  await otherTab.page.close();

  await chat.composer.fill("word ".repeat(14_000));
  await expect(page.getByText("This draft does not fit")).toBeVisible();
  await chat.openNew();
  expect(await page.evaluate(() => dispatchEvent(new Event("beforeunload", { cancelable: true })))).toBe(false);
});

test("the engine's commands, modes, plan and token use show @phone", async ({ patchbay, chat, page }) => {
  await page.goto((await patchbay.up(DESK_ENGINE)).signInUrl);
  const mode = page.getByRole("combobox", { name: "Mode", exact: true });
  await mode.selectOption("Plan only");
  await chat.composer.pressSequentially("/");
  await expect(page.getByRole("listbox", { name: "Commands" }).getByRole("option")).toHaveCount(2);
  await chat.composer.pressSequentially("rev");
  await page.getByRole("option", { name: /^\/review Look for bugs/ }).click();
  await expect(chat.composer).toHaveValue("/review ");
  await chat.button("Send").click();
  await chat.expectAnswer("In mode plan, after nothing.");
  await expect(page.getByText("1,200 tokens in, 34 out · 25% of context")).toBeVisible();
  await page.reload();
  await expect(mode).toHaveValue("plan");

  await mode.selectOption("Ask first");
  await chat.send("plan");
  await expect(page.getByText("1 of 2 steps done")).toBeVisible();
  await chat.button("Approve").click();
  await expect(chat.answers.getByRole("list", { name: "Plan" }).getByRole("img", { name: "Done" })).toHaveCount(2);
  await expect(page.getByText("steps done")).toBeHidden();
  await chat.send("again");
  await expect(chat.answers.last()).toHaveText("In mode ask, after /review and plan.");
});

test("Enter that confirms an input method's word neither sends nor completes @phone", async ({
  patchbay,
  chat,
  page,
  context,
  isMobile,
}) => {
  await page.goto((await patchbay.up(DESK_ENGINE)).signInUrl);
  await page.getByRole("combobox", { name: "Mode", exact: true }).waitFor();
  await chat.composer.focus();
  const browser = await context.newCDPSession(page);
  // On a phone Enter sends only with Ctrl, as from an attached keyboard.
  const enter = { type: "rawKeyDown", key: "Enter", windowsVirtualKeyCode: 229, modifiers: isMobile ? 2 : 0 } as const;
  const compose = (text: string) =>
    browser.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
  const confirmAsSafari = async (text: string): Promise<void> => {
    await compose("x");
    await browser.send("Input.insertText", { text });
    await browser.send("Input.dispatchKeyEvent", enter);
  };

  await confirmAsSafari("/re");
  await expect(page.getByRole("option", { name: /review/ })).toBeVisible();
  await expect(chat.composer).toHaveValue("/re");
  await chat.composer.clear();
  await compose("nihao");
  await browser.send("Input.dispatchKeyEvent", { ...enter, windowsVirtualKeyCode: 13 });
  await browser.send("Input.insertText", { text: "你好" });
  await confirmAsSafari("世界");
  await browser.send("Input.dispatchKeyEvent", { ...enter, windowsVirtualKeyCode: 13 });
  await expect(chat.prompts).toHaveText(["你好世界"]);
});
