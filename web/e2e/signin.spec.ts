import { SCRIPTED_ENGINE, TOKEN } from "./support/patchbay";
import { LAN_HOST, serveBeneath } from "./support/proxies";
import { expect, test } from "./support/test";

test("a wrong token is refused, and a pasted token or link signs in @phone", async ({ patchbay, chat, page }) => {
  const { signInUrl } = await patchbay.serve();
  await page.goto(new URL("/#token=wrong", signInUrl).href);
  await expect(page.getByRole("alert")).toContainText("did not accept this token");
  expect(page.url()).not.toContain("wrong");

  const field = page.getByLabel("Token or sign-in link");
  for (const pasted of [`\uFEFF ${TOKEN} \n`, signInUrl]) {
    await field.fill(pasted);
    await chat.button("Sign in").click();
    await expect(chat.connection).toHaveText("Connected");
    await page.reload();
    await (await chat.sidebar()).getByRole("button", { name: "Sign out" }).click();
    await page.reload();
    await expect(field).toBeVisible();
  }
});

test("the same build works beneath a sub-path, over plain HTTP", async ({ patchbay, chat, page }) => {
  const { port, signInUrl } = await patchbay.up(SCRIPTED_ENGINE);
  const proxy = await serveBeneath("/tools/patchbay", port);
  try {
    await page.goto(`http://${LAN_HOST}:${proxy.port}/tools/patchbay/${new URL(signInUrl).hash}`);
    expect(await page.evaluate(() => isSecureContext)).toBe(false);
    await chat.send("code\n\n```go\nvar copied = true\n```");
    await expect(chat.answers.locator(".hljs-keyword")).toHaveText("var");
    await page.reload();
    await chat.button("Copy code").click();
    await expect(chat.button("Copied")).toBeVisible();
    await chat.composer.press("ControlOrMeta+V");
    await expect(chat.composer).toHaveValue("var copied = true");
  } finally {
    proxy.stop();
  }
});
