import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DESK_ENGINE } from "./support/desk";
import { expect, test } from "./support/test";

test("a session from the desk is listed, opens with its history, goes on and catches up @phone", async ({
  patchbay,
  chat,
  page,
}) => {
  const gateway = await patchbay.up(DESK_ENGINE);
  const file = join(patchbay.project, "../home/sessions.json");
  const turns = [["fix the cart", "The cart is **fixed**."]];
  const desk = {
    sessionId: "desk",
    cwd: patchbay.project,
    title: "Cart totals",
    updatedAt: "2025-01-02T03:04:05Z",
    turns,
  };
  writeFileSync(
    file,
    JSON.stringify([desk, { ...desk, sessionId: "other", cwd: patchbay.bin, title: "Out of reach" }]),
  );
  await page.goto(gateway.signInUrl);

  const sessions = page.getByRole("list", { name: "From the desk" }).getByRole("button");
  await chat.sidebar();
  await expect(sessions).toHaveText([/^Cart totalsDesk · storefront/]);
  await sessions.click();
  await expect(chat.prompts).toHaveText(["fix the cart"]);
  await chat.expectAnswer("The cart is fixed.");
  await chat.send("and the tax");
  await expect(chat.answers.last()).toHaveText("In mode ask, after fix the cart.");
  await chat.expectIdle();

  const sidebar = await chat.sidebar();
  await expect(sidebar.getByRole("listitem")).toHaveText(["Cart totals"]);
  const [session] = JSON.parse(readFileSync(file, "utf8"));
  session.turns.push(["back at the desk", "Welcome back."]);
  writeFileSync(file, JSON.stringify([{ ...session, updatedAt: new Date(Date.now() + 60_000) }]));
  await chat.button("Look for sessions again").click();
  await sessions.click();
  await expect(chat.prompts).toHaveText(["fix the cart", "and the tax", "back at the desk"]);
});
