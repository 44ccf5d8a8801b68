import type { Locator, Page } from "@playwright/test";
import { expectAccessible } from "../support/axe";
import { Chat } from "../support/chat";
import { SCRIPTED_ENGINE } from "../support/patchbay";
import { expect, test } from "../support/phone";

const section = (page: Page, name: string): Locator => page.getByRole("region", { name, exact: true });

test("one inbox takes two machines' approvals and questions, through a killed gateway and a reload @phone", async ({
  patchbay,
  chat,
  page,
  desk,
}) => {
  const gateway = await patchbay.serve();
  for (const id of ["laptop", "server"]) patchbay.agent(gateway, [...SCRIPTED_ENGINE, "--agent-id", id]);
  const atDesk = new Chat(desk);
  const start = async (agent: string, prompt: string): Promise<void> => {
    await desk.getByRole("combobox", { name: "Agent" }).selectOption({ label: agent });
    await atDesk.openNew();
    await expect(desk).toHaveURL(new RegExp(`/${agent}$`));
    await atDesk.send(prompt);
    await expect(desk.getByText("Waiting for your")).toBeVisible();
  };
  await desk.goto(gateway.signInUrl);
  // Over 64 KiB, so it reaches the gateway only in a checkpoint.
  const command = `echo ${"a-long-argument ".repeat(4200)}&& echo the-end`;
  await start("laptop", `run ${command}`);
  await start("server", "edit");
  await start("laptop", "ask");

  await page.goto(gateway.signInUrl);
  await page.getByRole("link", { name: "Inbox: 3 to look at" }).click();
  await expect(page).toHaveTitle("(3) Patchbay");
  await gateway.program.kill("SIGKILL");
  await expect(page.getByText("This is how things stood")).toBeVisible();
  gateway.program.start();
  await expect(chat.connection).toHaveText("Connected");
  await page.reload();
  const [bash, edit] = [section(page, "Approval for Bash"), section(page, "Approval for Edit")];
  await expect(bash).toContainText(command);
  await expect(edit).toContainText(/config\.ini.*- retries = 1.*\+ retries = 5/s);
  await bash.getByRole("button", { name: "Approve" }).click();
  await expect(bash).toBeHidden();
  await expectAccessible(page, "the inbox");
  await edit.getByRole("button", { name: "Deny" }).click();

  await expect(chat.button("Send answer")).toBeDisabled();
  await page.getByRole("radio", { name: "Production" }).check();
  await page.getByRole("textbox", { name: "Your answer" }).fill("周五上线");
  await section(page, "Needs your answer").getByRole("link").click();
  await expect(chat.composer).toBeVisible();
  await expect(page.getByRole("textbox", { name: "Your answer" })).toHaveValue("周五上线");
  await page.goBack();
  await expect(section(page, "Needs your answer")).toBeVisible();
  await chat.button("Send answer").click();
  await expect(atDesk.answers).toContainText('{"note":"周五上线","target":"live"}');
  await expect(section(desk, "Question from the agent")).toBeHidden();

  await expect(section(page, "Finished").getByRole("link")).toHaveCount(3);
  await expect(page).toHaveTitle("Patchbay");
  await section(page, "Finished")
    .getByRole("link", { name: /server/ })
    .click();
  await expect(chat.answers).toContainText("It was rejected.");
});

test("prompts for a sleeping machine wait at the gateway, and run in order with the browser closed @phone", async ({
  patchbay,
  model,
  chat,
  page,
  desk,
}) => {
  const gateway = await patchbay.serve();
  const agent = patchbay.agent(gateway);
  await page.goto(gateway.signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("zero");
  (await model.next()).end("0");
  await chat.expectIdle();

  await agent.kill("SIGTERM");
  for (const text of ["one", "never", "two", "three"]) await chat.send(text);
  await expect(page.getByText("Waits at the gateway until")).toHaveCount(4);
  const address = page.url();
  await page.goto("about:blank");
  await gateway.program.kill("SIGKILL");
  gateway.program.start();

  await expect(() => desk.goto(gateway.signInUrl)).toPass();
  await desk.getByRole("link", { name: "Inbox" }).click();
  const waiting = section(desk, "Waiting for a machine").getByRole("listitem");
  await waiting.filter({ hasText: "never" }).getByRole("button", { name: "Withdraw" }).click();
  await expect(waiting).toHaveText([/^one/, /^two/, /^three/]);
  await desk.goto("about:blank");

  agent.start();
  for (const text of ["one", "two", "three"]) {
    const completion = await model.next();
    expect(completion.prompts.at(-1)).toBe(text);
    completion.end(text.toUpperCase());
  }
  await page.goto(address);
  await expect(chat.answers).toHaveText(["0", "ONE", "TWO", "THREE"]);
  await expect(chat.prompts).toHaveText(["zero", "one", "two", "three"]);
  await expect(page.getByRole("alert")).toHaveCount(0);
  expect(model.completions).toHaveLength(4);
});

test.describe(() => {
  test.use({ serviceWorkers: "block" });

  test("the inbox opens although another page could not be fetched @phone", async ({ patchbay, chat, page }) => {
    await page.route("**/AccessPage-*.js", (route) => route.abort());
    await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
    await (await chat.sidebar()).getByRole("link", { name: "Devices and access" }).click();
    await expect(page.getByText("This part of the page could not be loaded.")).toBeVisible();
    await page.evaluate(() => location.assign("#/inbox"));
    await expect(page.getByText("Nothing needs you")).toBeVisible();
  });
});
