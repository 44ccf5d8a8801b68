import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { chooseAction } from "./support/desk";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { expect, test } from "./support/test";

test("conversations are listed, renamed and deleted @phone", async ({ patchbay, chat, page }) => {
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  for (const text of ["apples", "pears"]) {
    await chat.openNew();
    await chat.send(text);
    await chat.expectIdle();
  }
  await (await chat.sidebar()).getByRole("link", { name: "apples" }).click();
  await expect(chat.prompts).toHaveText(["apples"]);

  await chooseAction(chat, "Rename conversation");
  await page.getByLabel("Title").fill("Fruit");
  await chat.button("Rename").click();
  await expect(page.getByRole("heading", { name: "Fruit" })).toBeVisible();

  await chooseAction(chat, "Delete conversation");
  await chat.button("Delete").click();
  await expect(page.getByRole("heading", { name: "New chat" })).toBeVisible();
  await expect((await chat.sidebar()).getByRole("listitem")).toHaveText(["pears"]);
});

test("an endpoint is removed, and an ACP command is found once it is installed", async ({
  patchbay,
  model,
  chat,
  page,
}) => {
  await page.goto((await patchbay.up()).signInUrl);
  await page.getByLabel("Base URL").fill("localhost:11434");
  await chat.button("Add endpoint").click();
  await expect(page.getByRole("alert")).toContainText("starts with http://");
  await chat.addEndpoint(model.url);
  await chat.button("Agent settings").click();
  await chat.button("Remove 127.0.0.1").click();
  await chat.button("Remove").click();
  await expect(chat.button("Keep")).toBeHidden();
  await chat.button("Close").click();

  await chat.button("Check again").click();
  await expect(page.getByText("Nothing new was found.")).toBeVisible();
  writeFileSync(join(patchbay.bin, "gemini"), "#!/bin/sh\n", { mode: 0o755 });
  await chat.button("Check again").click();
  await expect(page.getByRole("combobox", { name: "Model" })).toHaveText("Gemini");
});

test("the chosen agent is remembered, unless only another is online", async ({ patchbay, page }) => {
  const gateway = await patchbay.serve();
  const picker = page.getByRole("combobox", { name: "Agent" });
  patchbay.agent(gateway);
  await page.goto(gateway.signInUrl);
  const firstId = await picker.inputValue();
  const second = patchbay.agent(gateway, SCRIPTED_ENGINE);
  const secondId = await picker.locator("option:not(:checked)").getAttribute("value");
  await picker.selectOption(secondId);
  await expect(page.getByRole("combobox", { name: "Model" })).toHaveText("Scripted");

  const home = new URL("/", gateway.signInUrl).href;
  await page.goto(home);
  await expect(picker).toHaveValue(secondId ?? "");
  await second.kill("SIGTERM");
  await expect(page.getByRole("heading", { name: /is offline$/ })).toBeVisible();
  await page.goto(home);
  await expect(picker).toHaveValue(firstId);
});

test("a long conversation draws a bounded stretch, and pages back to its start", async ({ patchbay, chat, page }) => {
  const turns = 45;
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  for (let n = 1; n <= turns; n++) {
    await chat.composer.fill(`turn ${n}`);
    await chat.composer.press("Enter");
    await page.getByText(`You said: turn ${n}`, { exact: true }).waitFor();
  }
  await page.reload();
  await expect(chat.prompts).toHaveCount(40);
  await expect(chat.prompts.last()).toHaveText(`turn ${turns}`);
  await chat.button("Show earlier messages").click();
  await expect(chat.prompts.first()).toHaveText("turn 1");
  await expect(chat.prompts).toHaveCount(40);
  await expect(page.getByText("turn 6", { exact: true })).toBeInViewport();
  await chat.button("Show later messages").click();
  await expect(chat.prompts.last()).toHaveText(`turn ${turns}`);
});
