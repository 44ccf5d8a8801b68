import { Chat } from "./support/chat";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { expect, test } from "./support/test";

test("approve, deny, and stop with an approval open @phone", async ({ patchbay, chat, page }) => {
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await expect(page.getByRole("combobox", { name: "Model" })).toHaveText("Scripted");

  const command = `echo ${"a-long-argument ".repeat(150)}&& echo the-end`;
  await chat.send(`run ${command}`);
  await expect(chat.approval).toContainText(command);
  await chat.button("Approve").click();
  await expect(chat.answers.last()).toContainText("It was allowed.");
  await chat.expectIdle();
  await chat.answers.getByText("Bash").click();
  await expect(chat.answers).toContainText("the last line");

  await chat.send("edit");
  await expect(chat.approval).toContainText(/config\.ini.*- retries = 1.*\+ retries = 5/s);
  await chat.button("Deny").click();
  await expect(chat.answers.last()).toContainText("It was rejected.");
  await expect(chat.answers.last().getByRole("img", { name: "Failed" })).toBeVisible();
  await chat.expectIdle();

  await chat.send("run sleep 1000");
  await expect(chat.approval).toBeVisible();
  await chat.button("Stop").click();
  await expect(page.getByText("Stopped", { exact: true })).toBeVisible();
  await expect(chat.approval).toBeHidden();

  await chat.send("still there?");
  await expect(chat.answers.last()).toContainText("still there?");
});

test("an approval outlives a killed gateway and a reload, and one answer settles it in every tab", async ({
  patchbay,
  chat,
  page,
  context,
}) => {
  const gateway = await patchbay.serve();
  patchbay.agent(gateway, SCRIPTED_ENGINE);
  await page.goto(gateway.signInUrl);
  await chat.send("run make");
  await expect(chat.approval).toContainText("make");

  await gateway.program.kill("SIGKILL");
  await expect(chat.connection).toHaveText("Reconnecting…");
  gateway.program.start();
  await expect(chat.connection).toHaveText("Connected");
  const other = new Chat(await context.newPage());
  await other.page.goto(page.url());
  await expect(other.page.getByRole("combobox", { name: "Model" })).toBeVisible();
  await other.button("Always allow").click();
  await expect(chat.answers).toContainText("It was allowed.");
  await expect(chat.approval).toBeHidden();
  await chat.expectIdle();

  await chat.send("run make again");
  await expect(chat.answers).toHaveText([/It was allowed\./, /It was allowed\./]);
});

test("an engine that crashes fails the run with its own words", async ({ patchbay, chat, page }) => {
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await chat.send("crash");
  await expect(page.getByRole("alert")).toContainText("the scripted agent gave up");
  await expect(chat.prompts).toHaveText(["crash"]);
});
