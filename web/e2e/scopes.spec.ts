import type { Page } from "@playwright/test";
import { Chat } from "./support/chat";
import { type Gateway, SCRIPTED_ENGINE } from "./support/patchbay";
import { expect, test, Workspace } from "./support/workspace";

/** Signs a tab in with a new token that has these scopes. */
async function signIn(page: Page, gateway: Gateway, ...scopes: string[]): Promise<Chat> {
  const { origin, hash } = new URL(gateway.signInUrl);
  const made = await page.request.post(`${origin}/api/tokens`, {
    headers: { authorization: `Bearer ${decodeURIComponent(hash.replace("#token=", ""))}` },
    data: { name: scopes.join(" "), scopes },
  });
  await page.goto(`${origin}/#token=${(await made.json()).token}`);
  return new Chat(page);
}

test("a read-only wall display follows runs, and is offered nothing that would change anything", async ({
  patchbay,
  chat,
  page,
  browser,
}) => {
  const gateway = await patchbay.up(SCRIPTED_ENGINE);
  const wall = await signIn(await browser.newPage(), gateway, "read");
  const refusals: string[] = [];
  wall.page.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }) => payload.includes("missing scope") && refusals.push(String(payload))),
  );
  await expect(wall.page.getByRole("heading", { name: /^Watching/ })).toBeVisible();
  await wall.page.goto(`${wall.page.url()}?panel=terminal`);
  await wall.page.reload();
  const buttons = wall.page.getByRole("button");
  await expect(buttons).toHaveText([/^\s*Commands/, "Sign out"]);

  await page.goto(gateway.signInUrl);
  await chat.send("run make");
  await expect(wall.approval).toContainText("make");
  await chat.send("and then this");
  await expect(wall.page.getByRole("region", { name: "Waiting on the machine" })).toContainText("and then this");
  await expect(buttons).toHaveText([/^\s*Commands/, "Sign out"]);

  await chat.button("Approve").click();
  await expect(wall.answers).toHaveText([/It was allowed\./, "You said: and then this"]);
  await chat.expectIdle();
  await expect(wall.button("Copy answer")).toHaveCount(2);
  await expect(wall.page.getByRole("button", { name: /Edit|Rename|Delete|Workspace|Engines|folder/ })).toHaveCount(0);
  await expect(wall.page.getByRole("textbox")).toHaveCount(0);
  await expect(new Workspace(wall.page).root).toBeHidden();

  await chat.openNew();
  await chat.send("something else");
  await wall.expectAnswer("You said: something else");
  expect(refusals).toEqual([]);
  await wall.page.close();
});

test("each other scope brings its own controls", async ({ patchbay, workspace, chat, page }) => {
  const gateway = await patchbay.up(SCRIPTED_ENGINE);
  await signIn(page, gateway, "write");
  await chat.send("run make");
  await expect(chat.approval).toContainText("approvals scope");
  await expect(chat.button("Approve")).toBeHidden();
  await expect(chat.button("Agent settings")).toBeHidden();
  await workspace.open("Files");
  await expect(workspace.root.getByRole("tab")).toHaveText(["Files", "Git"]);

  await signIn(page, gateway, "read", "approvals", "terminal");
  await expect(chat.composer).toBeHidden();
  await chat.button("Approve").click();
  await expect(chat.answers).toContainText("It was allowed.");
  const terminal = await workspace.newTerminal();
  await terminal.run("echo $((6*7))");
  await terminal.expectLine("42");
  await expect(workspace.root.getByRole("tab")).toHaveText(["Terminal", "Previews", "Terminal 1"]);

  await signIn(page, gateway, "terminal");
  await expect(page.getByRole("alert")).toContainText("needs the read scope");
});
