import { readFileSync } from "node:fs";
import { expectAccessible } from "./support/axe";
import { Chat } from "./support/chat";
import { chooseAction, newChat } from "./support/desk";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { viewerOf } from "./support/peer";
import { expect, test } from "./support/test";

test("history is searched in Chinese, pinned, branched, exported and paged @phone", async ({
  patchbay,
  chat,
  page,
}) => {
  const gateway = await patchbay.serve();
  patchbay.agent(gateway, [...SCRIPTED_ENGINE, "--agent-id", "laptop"]);
  await page.goto(gateway.signInUrl);
  await newChat(chat, "first things");
  await chat.send("请修复数据库连接池的泄漏");
  await expect(chat.answers).toHaveCount(2);
  await newChat(chat, "pears");

  const sidebar = await chat.sidebar();
  const search = sidebar.getByRole("searchbox", { name: "Search conversations" });
  await search.fill("香蕉");
  await expect(sidebar.getByText("No conversation has those words.")).toBeVisible();
  await search.fill("连接");
  await expect(sidebar.locator("mark").first()).toHaveText("连接");
  await sidebar.getByRole("list", { name: "Search results" }).getByRole("link").click();
  await expect(chat.prompts).toHaveCount(2);
  const conversationId = page.url().split("/").at(-1);

  await chooseAction(chat, "Pin conversation");
  const saving = page.waitForEvent("download");
  await chat.button("Conversation actions").click();
  await chat.button("Export as Markdown").click();
  const file = await saving;
  expect(file.suggestedFilename()).toBe("first things.md");
  expect(readFileSync(await file.path(), "utf8")).toMatch(
    /^# first things\n\n## You\n\nfirst things\n.*## Answer\n\nYou said: 请修复数据库连接池的泄漏\n$/s,
  );

  await chat.button("Branch from here").first().click();
  await expect(page.getByRole("heading", { name: "first things (branch)" })).toBeVisible();
  await expect(chat.prompts).toHaveText(["first things"]);

  const ask = await viewerOf(gateway, "laptop");
  const { messagesJson } = (await ask({ case: "historyGet", value: { conversationId } })) as { messagesJson: string };
  const baseMessageRef = JSON.parse(messagesJson)[0].liveAgentHistoryRef;
  for (let n = 0; n < 80; n++) await ask({ case: "historyBranch", value: { conversationId, baseMessageRef } });
  await page.reload();
  await chat.sidebar();
  await expect(sidebar.getByRole("list", { name: "Pinned" })).toHaveText("first things");
  await expect(sidebar.getByRole("listitem")).toHaveCount(80);
  await chat.button("Show more").click();
  await expect(sidebar.getByRole("listitem").nth(82)).toHaveText("pears");
});

test("a stranger reads a shared conversation, without its tools until that is allowed @phone", async ({
  patchbay,
  chat,
  page,
  context,
}) => {
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await chat.send("edit");
  await chat.button("Approve").click();
  await chat.expectIdle();
  await chooseAction(chat, "Share a public link");
  await chat.button("Create link").click();
  const address = await page.getByLabel("Public link").inputValue();
  expect(address).toMatch(/\/share\/[0-9a-f]{32}$/);

  await page.evaluate(() => localStorage.clear());
  const stranger = new Chat(await context.newPage());
  const served = stranger.page.waitForResponse(/history-shares/);
  await stranger.page.goto(address);
  expect(await (await served).text()).not.toMatch(/retries|config\.ini|line of output|storefront/);
  await expect(stranger.page).toHaveTitle("edit");
  await expect(stranger.answers).toContainText("It was allowed.");
  await stranger.answers.getByText("Edit", { exact: true }).click();
  await expect(stranger.answers).toContainText("The content of this tool call is not shared.");
  await expect(stranger.page.getByRole("button")).toHaveAccessibleName("Copy answer");
  await expectAccessible(stranger.page, "a shared conversation");

  const hide = page.getByRole("checkbox", { name: /^Hide commands/ });
  await hide.uncheck();
  await expect(hide).toBeEnabled();
  await stranger.page.reload();
  await expect(stranger.answers).toContainText("config.ini");

  await chat.button("Stop sharing").click();
  await expect(chat.button("Create link")).toBeVisible();
  await stranger.page.reload();
  await expect(stranger.page.getByText("no longer shared")).toBeVisible();
});
