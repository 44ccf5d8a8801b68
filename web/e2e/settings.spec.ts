import { expectAccessible } from "./support/axe";
import { Chat } from "./support/chat";
import { DESK_COMMAND, DESK_ENGINE, openSettings } from "./support/desk";
import { plainAgent } from "./support/peer";
import { expect, test } from "./support/test";

test("engines are added and tested with their real errors, and every tab follows @phone", async ({
  patchbay,
  model,
  chat,
  page,
  context,
}) => {
  const { signInUrl } = await patchbay.up(["--allow", "terminal", "--agent-id", "laptop"]);
  await page.goto(signInUrl);
  await chat.addEndpoint(model.url);
  const other = await context.newPage();
  await other.goto(signInUrl);
  const settings = await openSettings(chat, "Engines");
  await expect(settings.getByText("laptop", { exact: true })).toBeVisible();

  await chat.button("Test 127.0.0.1").click();
  (await model.next()).fail("The model small is not loaded.");
  await expect(settings.getByRole("alert")).toContainText("The model small is not loaded.");
  await chat.button("Test 127.0.0.1").click();
  (await model.next()).say("OK");
  await expect(settings.getByText("The model small answered.")).toBeVisible();

  await chat.button("New command").click();
  await settings.getByLabel("Name").fill("Mine");
  const command = settings.getByLabel("Command", { exact: true });
  await command.fill("no-such-program --acp");
  await chat.button("Save").click();
  await expect(settings.getByRole("alert")).toContainText("executable file not found");
  await command.fill(`'${process.execPath}' -e 'console.error("Sign in first."); process.exit(2)'`);
  await chat.button("Save").click();
  await chat.button("Test Mine").click();
  await expect(settings.getByRole("alert")).toContainText("Sign in first.");
  await expectAccessible(page, "the engines");
  await chat.button("Edit Mine").click();
  await command.fill(DESK_COMMAND);
  await chat.button("Save").click();
  await chat.button("Test Mine").click();
  await expect(settings.getByText("It started and opened a session.")).toBeVisible();

  await chat.button("New command").click();
  await settings.getByLabel("Name").fill("mine");
  await command.fill("another --acp");
  await chat.button("Save").click();
  await expect(settings.getByRole("alert")).toHaveText("There is already a command named Mine.");
  await chat.button("Cancel").click();

  const picked = other.getByRole("combobox", { name: "Model" }).locator("option:checked");
  await expect(picked).toHaveText("Mine");
  await settings.getByLabel("Default model").selectOption("127.0.0.1: small");
  await expect(picked).toHaveText("small");
});

test("skills and memories are managed, reach the engine and show in every tab @phone", async ({
  patchbay,
  model,
  chat,
  page,
  context,
}) => {
  const { signInUrl } = await patchbay.up();
  await page.goto(signInUrl);
  await chat.addEndpoint(model.url);
  const other = new Chat(await context.newPage());
  await other.page.goto(signInUrl);
  const otherSettings = await openSettings(other, "Memory");
  const told = async (): Promise<string> => {
    await chat.button("Close").click();
    await chat.send("hello");
    const completion = await model.next();
    completion.end("Hi.");
    await chat.expectIdle();
    return completion.request.messages.find(({ role }) => role === "system")?.content ?? "";
  };

  const settings = await openSettings(chat, "Skills");
  await chat.button("New skill").click();
  await settings.getByLabel("Name").fill("release notes");
  await settings.getByLabel("When to use it").fill("I ask for release notes");
  await settings.getByLabel("Instructions").fill("List the fixes first.");
  const asking = page.getByRole("dialog", { name: "Drop your edits?" });
  for (const leave of [
    () => page.keyboard.press("Escape"),
    () => settings.getByRole("tab", { name: "Memory" }).click(),
  ]) {
    await leave();
    await asking.getByRole("button", { name: "Cancel" }).click();
  }
  await chat.button("Save").click();
  await expect(settings.getByLabel("Use release-notes")).toBeChecked();
  await openSettings(chat, "Memory");
  await chat.button("New memory").click();
  await settings.getByLabel("Name").fill("包管理");
  await settings.getByLabel("What to remember").fill("We use pnpm.");
  await settings.getByLabel("Where it holds").selectOption("Only in storefront");
  await chat.button("Save").click();
  await expect(otherSettings.getByRole("listitem")).toHaveText("包管理Only in storefront · We use pnpm.");
  expect(await told()).toMatch(/We use pnpm\..*List the fixes first\./s);

  await other.button("Edit 包管理").click();
  await otherSettings.getByLabel("What to remember").fill("We use bun.");
  await other.button("Save").click();
  await expect(otherSettings.getByRole("listitem")).toContainText("bun");
  await openSettings(chat, "Skills");
  await settings.getByLabel("Use release-notes").click();
  await expect(settings.getByLabel("Use release-notes")).not.toBeChecked();
  expect((await told()).match(/bun|pnpm|fixes/g)).toEqual(["bun"]);
});

test("two skills that are switched off at once both stay off @phone", async ({ patchbay, chat, page }) => {
  await page.goto((await patchbay.up()).signInUrl);
  const settings = await openSettings(chat, "Skills");
  for (const name of ["one", "two"]) {
    await chat.button("New skill").click();
    for (const field of ["Name", "When to use it", "Instructions"]) await settings.getByLabel(field).fill(name);
    await chat.button("Save").click();
    await expect(settings.getByLabel(`Use ${name}`)).toBeChecked();
  }
  await settings.getByRole("checkbox").evaluateAll((boxes: HTMLElement[]) => boxes.map((box) => box.click()));
  await expect(settings.getByRole("checkbox", { checked: false, disabled: false })).toHaveCount(2);
});

test.describe(() => {
  test.use({ timezoneId: "Asia/Kathmandu" });

  test("a task runs on schedule in the user's zone, with its results listed @phone", async ({
    patchbay,
    chat,
    page,
  }) => {
    await page.goto((await patchbay.up([...DESK_ENGINE, "--allow", "terminal"], { TZ: "UTC" })).signInUrl);
    const settings = await openSettings(chat, "Schedule");
    await chat.button("New task").click();
    await settings.getByLabel("Name").fill("Morning check");
    await settings.getByLabel("Prompt", { exact: true }).fill("Is the build green?");
    await settings.getByLabel("Time", { exact: true }).fill("07:10");
    await expect(settings.getByRole("status")).toContainText(/7:10\sAM, your time/);
    await chat.button("Save").click();
    await expect(settings.getByRole("listitem")).toContainText(/7:10\sAM/);

    await chat.button("Edit Morning check").click();
    await settings.getByLabel("Repeat").selectOption("By a cron expression");
    await settings.getByLabel("Cron expression", { exact: true }).fill("every day");
    await expect(settings.getByRole("status")).toContainText("five fields");
    // These hours, on Kathmandu's clock, are hours away on the machine's.
    const hour = new Date(Date.now() + 5.75 * 3_600_000).getUTCHours();
    await settings.getByLabel("Cron expression", { exact: true }).fill(`*/2 * ${hour},${(hour + 1) % 24} * * *`);
    await chat.button("Save").click();
    await expect(settings.getByRole("listitem")).toContainText("The last run went well.");
    await settings.getByLabel("Use Morning check").click();
    await expect(settings.getByRole("listitem")).toContainText("It is switched off.");
    await chat.button("Results of Morning check").click();
    await expect(settings.getByRole("listitem").last()).toContainText("In mode ask, after nothing.");
    await settings.getByRole("link", { name: "Open conversation" }).last().click();
    await expect(chat.prompts).toHaveText(["Is the build green?"]);

    await openSettings(chat, "Schedule");
    await chat.button("New task").click();
    await settings.getByLabel("Name").fill("Backup");
    await settings.getByLabel("Action").selectOption("Run a command");
    await settings.getByLabel("Command", { exact: true }).fill("echo disk $((40 + 2)) is full; exit 1");
    await chat.button("Save").click();
    await chat.button("Results of Backup").click();
    await chat.button("Run now").click();
    await expect(settings.getByRole("listitem")).toContainText(/exited with code 1.*disk 42 is full/);
  });
});

test("what an agent lacks or has shut is not offered @phone", async ({ patchbay, chat, page }) => {
  const gateway = await patchbay.serve();
  await plainAgent(gateway, {
    settingsGet: { case: "settingsGetResp", value: { settingsJson: "{}" } },
    cronManage: { case: "cronManageResp", value: { resultJson: "{}" } },
  });
  await page.goto(gateway.signInUrl);
  await expect((await chat.sidebar()).getByRole("searchbox")).toBeHidden();
  const settings = await openSettings(chat, "Engines");
  await expect(settings.getByRole("tab")).toHaveText(["Engines", "Schedule"]);
  await expect(chat.button("New command")).toBeHidden();
  await openSettings(chat, "Schedule");
  await expect(settings.getByText("--allow terminal")).toBeVisible();
  await chat.button("New task").click();
  await expect(settings.getByLabel("Prompt", { exact: true })).toBeVisible();
  await expect(settings.getByLabel("Action")).toBeHidden();
});
