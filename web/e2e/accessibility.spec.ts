import { expectAccessible } from "./support/axe";
import { chooseAction, openSettings } from "./support/desk";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { expect, test } from "./support/test";

test("axe finds nothing on the way in, light or dark @phone", async ({ patchbay, page }) => {
  const gateway = await patchbay.serve();
  await page.goto(new URL("/#token=wrong", gateway.signInUrl).href);
  await expect(page.getByRole("alert")).toBeVisible();
  await expectAccessible(page, "sign-in");

  await page.goto(gateway.signInUrl);
  await expect(page.getByRole("heading", { name: "Connect your first agent" })).toBeVisible();
  await expectAccessible(page, "no agent");

  patchbay.agent(gateway);
  await expect(page.getByLabel("Base URL")).toBeVisible();
  await expectAccessible(page, "set-up");
});

test("axe finds nothing in a conversation, light or dark @phone", async ({ patchbay, chat, page }) => {
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await chat.send('a [link](https://example.com)\n\n- [x] done\n\n```js\nfunction f() { return ["a", 1]; } // b\n```');
  await chat.expectIdle();
  await chat.send("edit");
  await expect(chat.approval).toBeVisible();
  await chat.send("queued");
  await expect(chat.button("Run now")).toBeVisible();
  await expectAccessible(page, "conversation");

  await (await chat.sidebar()).getByRole("button", { name: "Agent settings" }).click();
  await expect(page.getByRole("dialog", { name: "Agent settings" })).toBeVisible();
  await expectAccessible(page, "engines");
});

test("axe finds nothing in the settings, search and access pages @phone", async ({ patchbay, chat, page }) => {
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await chat.send("pears");
  await chat.expectIdle();
  await chooseAction(chat, "Share a public link");
  await expect(chat.button("Create link")).toBeVisible();
  await expectAccessible(page, "sharing");
  await page.keyboard.press("Escape");

  await (await chat.sidebar()).getByRole("searchbox").fill("pears");
  await expect(page.getByRole("list", { name: "Search results" })).toBeVisible();
  await expectAccessible(page, "search");
  for (const tab of ["Skills", "Memory", "Schedule"]) {
    await expect((await openSettings(chat, tab)).locator(".spinner")).toHaveCount(0);
    await expectAccessible(page, tab);
  }
  await page.keyboard.press("Escape");

  await (await chat.sidebar()).getByRole("link", { name: "Devices and access" }).click();
  for (const name of ["Devices", "Tokens", "Agents"]) {
    await page.getByRole("link", { name, exact: true }).click();
    await expect(page.locator(".spinner")).toHaveCount(0);
    await expectAccessible(page, name);
  }
});
