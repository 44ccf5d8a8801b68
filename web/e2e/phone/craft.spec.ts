import { expectAccessible } from "../support/axe";
import { newChat } from "../support/desk";
import { SCRIPTED_ENGINE } from "../support/patchbay";
import { expect, test } from "../support/test";

test("the palette does by keyboard what the menus do, and leaves a terminal its key @phone", async ({
  patchbay,
  chat,
  page,
}) => {
  await page.goto((await patchbay.up([...SCRIPTED_ENGINE, "--allow", "terminal"])).signInUrl);
  await chat.send("edit");
  await expect(chat.approval).toBeVisible();
  const palette = page.getByRole("dialog", { name: "Commands" });
  const command = async (typed: string): Promise<void> => {
    await page.keyboard.press("Control+k");
    await page.keyboard.type(typed);
    await expect(palette.getByRole("combobox")).toHaveValue(typed);
    await page.keyboard.press("Enter");
    await expect(palette).toBeHidden();
  };

  await command("stop");
  await expect(page.getByText("Stopped")).toBeVisible();
  await command("new");
  await expect(page.getByRole("heading", { name: "New chat" })).toBeVisible();
  await command("conversation edit");
  await expect(chat.prompts).toHaveText(["edit"]);
  await command("settings");
  await expect(page.getByRole("dialog", { name: "Agent settings" })).toBeVisible();
  await page.keyboard.press("Escape");

  await (await chat.sidebar()).getByRole("button", { name: "Commands" }).click();
  await expect(palette.getByRole("combobox")).toBeFocused();
  await page.keyboard.press("ArrowUp");
  await expect(palette.getByRole("option", { selected: true })).toHaveText("Sign out");
  await expect(palette.getByRole("option", { selected: true })).toBeInViewport();
  await expectAccessible(page, "the palette");
  await palette.getByRole("option", { name: "Terminal" }).click();
  await chat.button("New terminal").first().click();
  await page.locator(".xterm textarea").press("Control+k");
  await expect(palette).toBeHidden();

  await page.goBack();
  await expect(page.locator(".xterm")).toBeHidden();
  await chat.composer.focus();
  await command("language");
  await expect(page.getByRole("article", { name: "你的消息" })).toHaveText("edit");
});

test("the composer stays above a keyboard, and a reader who scrolls up is left there @phone", async ({
  patchbay,
  model,
  chat,
  page,
}) => {
  await page.goto((await patchbay.up()).signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("many lines");
  const completion = await model.next();
  completion.say(`top\n\n${"line\n\n".repeat(80)}middle`);
  await expect(page.getByText("middle")).toBeInViewport();

  // Chromium has no keyboard that covers the page, so this reports one as Safari does.
  const showOnly = (height: number, offsetTop: number): Promise<unknown> =>
    page.evaluate(
      (free) => {
        for (const [name, value] of Object.entries(free))
          Object.defineProperty(visualViewport, name, { value, configurable: true });
        visualViewport?.dispatchEvent(new Event("resize"));
      },
      { height, offsetTop },
    );
  const composerBottom = (): Promise<number> =>
    chat.button("Stop").evaluate((stop) => stop.getBoundingClientRect().bottom);
  await showOnly(400, 100);
  expect(await composerBottom()).toBeLessThan(500);
  expect((await page.locator(".page-head").boundingBox())?.y).toBe(100);
  await expect(page.getByText("middle")).toBeInViewport();
  await showOnly(844, 0);
  expect(await composerBottom()).toBeGreaterThan(800);

  const flood = setInterval(() => completion.say("\n\nmore"), 20);
  try {
    await expect(page.getByText("more").nth(5)).toBeAttached();
    await chat.conversation.hover();
    await page.mouse.wheel(0, -100_000);
    await expect(page.getByText("top", { exact: true })).toBeInViewport();
  } finally {
    clearInterval(flood);
  }
  completion.end("\n\nbottom");
  await expect(page.getByText("bottom")).toBeAttached();
  await chat.expectIdle();
  await expect(page.getByText("top", { exact: true })).toBeInViewport();
  await chat.button("Scroll to the end").click();
  await expect(page.getByText("bottom")).toBeInViewport();
});

test("a search result opens at its match, and a tool's text stays text @phone", async ({ patchbay, chat, page }) => {
  const markup = '<img src=x onerror="document.title=1"><b>bold</b>';
  const response = await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  expect(response?.headers()["content-security-policy"]).not.toMatch(/(script|default)-src[^;]*unsafe/);
  expect(response?.headers()["content-security-policy"]).toMatch(/default-src '(self|none)'/);
  await newChat(chat, "first");
  await chat.send("where is the needle");
  await expect(chat.answers).toHaveCount(2);
  await chat.send("hay\n\n".repeat(40));
  await expect(chat.answers).toHaveCount(3);
  await chat.send(`run ${markup}`);
  await expect(chat.approval).toContainText(markup);
  await expect(chat.conversation.locator("img, b")).toHaveCount(0);
  await chat.button("Deny").click();
  await chat.expectIdle();

  await newChat(chat, "another");
  const sidebar = await chat.sidebar();
  await sidebar.getByRole("searchbox").fill("needle");
  await sidebar.getByRole("list", { name: "Search results" }).getByRole("link").click();
  await expect(chat.button("Scroll to the end")).toBeVisible();
  await expect(chat.prompts.filter({ hasText: "needle" })).toBeInViewport();
});
