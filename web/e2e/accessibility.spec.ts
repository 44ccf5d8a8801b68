import { expectAccessible } from "./support/axe";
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
