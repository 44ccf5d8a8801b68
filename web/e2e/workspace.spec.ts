import { expectAccessible } from "./support/axe";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { PNG } from "./support/project";
import { LAN_HOST, serveBeneath } from "./support/proxies";
import { expect, test } from "./support/workspace";

test("check an engine's change, run it, commit it and open it, without leaving the page @phone", async ({
  patchbay,
  repository,
  site,
  workspace,
  chat,
  page,
  isMobile,
}) => {
  repository.commit("Open the shop", { "index.html": "<h1>Closed</h1>\n" });
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await workspace.open("Git");
  await expect(workspace.panel).toContainText("No changes");

  if (isMobile) await workspace.close();
  await chat.send("write index.html <h1>Open</h1>");
  await expect(page).toHaveURL(/\/chat\//);
  if (isMobile) await workspace.open("Git");
  const change = workspace.change("Not staged", "index.html");
  await expect(change.getByRole("deletion")).toHaveText("<h1>Closed</h1>");
  await expect(change.getByRole("insertion")).toHaveText("<h1>Open</h1>");

  const terminal = await workspace.newTerminal();
  await terminal.run(
    "git diff --numstat | while read a d f; do echo $f:$a; done; i=0; while [ $i -lt 70 ]; do i=$((i+1)); echo row-$i; done",
  );
  await terminal.expectLine("row-70");
  await page.reload();
  await terminal.expectLine("row-70");
  expect(await terminal.lines()).not.toContain("index.html:1");
  await terminal.press("Shift+PageUp");
  await terminal.press("Shift+PageUp");
  await terminal.expectLine("index.html:1");

  await workspace.open("Git");
  await workspace.button("Stage", change).click();
  await workspace.panel.getByLabel("Commit message").fill("Say that we are open");
  await workspace.button("Commit").click();
  await expect(workspace.panel).toContainText("No changes");
  expect(repository.git("log", "--format=%s")).toBe("Say that we are open\nOpen the shop");

  const preview = await workspace.preview(site);
  await expect(preview.getByRole("heading")).toHaveText("Open");
});

test("where a gate is off the panel says so, and reading still works", async ({
  patchbay,
  repository,
  workspace,
  page,
}) => {
  repository.write({ "notes.txt": "a note\n" });
  const gateway = await patchbay.serve();
  patchbay.agent(gateway, SCRIPTED_ENGINE);
  await page.goto(gateway.signInUrl);

  await workspace.open("Terminal");
  await expect(workspace.panel.getByRole("status")).toContainText("--allow terminal");
  await workspace.open("Previews");
  await expect(workspace.panel.getByRole("status")).toContainText("--allow tunnels");
  await expect(workspace.button("Expose")).toBeHidden();
  await workspace.open("Git");
  await expect(workspace.panel.getByRole("status")).toContainText("--allow git");
  await expect(workspace.panel.getByRole("insertion")).toHaveText("a note");
  for (const name of ["Stage", "Discard", "Push"]) await expect(workspace.button(name)).toBeDisabled();
});

test("a hidden panel asks nothing, and what changed during an outage shows after it", async ({
  patchbay,
  repository,
  workspace,
  network,
  page,
}) => {
  repository.write({ "first.txt": "1\n" });
  let statusRequests = 0;
  page.on("websocket", (socket) =>
    socket.on("framesent", ({ payload }) => {
      if (payload.includes("status")) statusRequests++;
    }),
  );
  await page.goto(await network.reach((await patchbay.up()).signInUrl));
  await workspace.open("Git");
  await expect(workspace.change("Not staged", "first.txt")).toBeVisible();
  await workspace.open("Files");
  await expect(workspace.button("first.txt")).toBeVisible();

  expect(statusRequests).toBeGreaterThan(0);
  statusRequests = 0;
  repository.write({ "second.txt": "2\n" });
  await expect(workspace.button("second.txt")).toBeVisible();
  network.cut();
  await expect(workspace.root.getByRole("status")).toContainText("The connection is lost");
  repository.write({ "third.txt": "3\n" });
  network.restore();
  await expect(workspace.button("third.txt")).toBeVisible();
  expect(statusRequests).toBe(0);

  await workspace.open("Git");
  await expect(workspace.change("Not staged", "third.txt")).toBeVisible();
});

test("after the agent restarts, the panels catch up and go on watching", async ({
  patchbay,
  project,
  workspace,
  page,
}) => {
  const gateway = await patchbay.serve();
  const agent = patchbay.agent(gateway, ["--allow", "terminal"]);
  await page.goto(gateway.signInUrl);
  await workspace.newTerminal();
  await workspace.open("Files");
  await expect(workspace.panel).toContainText("This folder is empty.");
  project.write({ "before.txt": "" });
  await expect(workspace.button("before.txt")).toBeVisible();

  await agent.kill("SIGKILL");
  await expect(workspace.root.getByRole("status")).toContainText("is offline");
  project.write({ "meanwhile.txt": "" });
  agent.start();
  await expect(workspace.button("meanwhile.txt")).toBeVisible();
  project.write({ "after.txt": "" });
  await expect(workspace.button("after.txt")).toBeVisible();
  await workspace.open("Terminal");
  await expect(workspace.panel.getByRole("heading")).toHaveText("A shell in storefront");
});

test("a chosen folder is where the engine works, and conversations are grouped by it @phone", async ({
  patchbay,
  project,
  workspace,
  chat,
  page,
}) => {
  project.write({ "top.txt": "", "services/readme.txt": "" });
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await chat.send("context at the top");
  await chat.expectAnswer("In storefront.");

  await (await chat.sidebar()).getByRole("button", { name: "Change folder: storefront" }).click();
  await expect(chat.button("Parent folder")).toBeDisabled();
  await workspace.answer("services");
  await workspace.answer("New folder");
  await workspace.answer("Create", "billing");
  await expect(workspace.dialog).toContainText("services/billing");
  await workspace.answer("Use this folder");
  await chat.send("context further in");
  await chat.expectAnswer("In billing.");
  await workspace.open("Files");
  await expect(workspace.panel).toContainText("This folder is empty.");
  await page.goBack();

  const sidebar = await chat.sidebar();
  await expect(sidebar.getByRole("list", { name: "billing" })).toHaveText("context further in");
  await sidebar.getByRole("list", { name: "storefront" }).getByRole("link", { name: "context at the top" }).click();
  await workspace.open("Files");
  await expect(workspace.button("top.txt")).toBeVisible();
});

test("the panels load on first use, and work beneath a sub-path over plain HTTP", async ({
  patchbay,
  project,
  site,
  workspace,
  page,
}) => {
  project.write({ "index.html": "<h1>Hello</h1>\n" });
  const gateway = await patchbay.up([...SCRIPTED_ENGINE, "--base-path", "/tools/patchbay"]);
  const proxy = await serveBeneath("/tools/patchbay", gateway.port);
  const scripts: string[] = [];
  page.on("request", (request) => request.resourceType() === "script" && scripts.push(request.url()));
  await page.goto(`http://${LAN_HOST}:${proxy.port}/tools/patchbay/${new URL(gateway.signInUrl).hash}`);

  const picking = page.waitForEvent("filechooser");
  await page.getByRole("button", { name: "Attach files" }).click();
  await (await picking).setFiles(project.path("index.html"));
  await expect(page.getByRole("list", { name: "Files to send" })).toContainText("15 bytes");
  expect(scripts.filter((url) => !/\/(start|rolldown-runtime)-/.test(url))).toEqual([]);

  const loaded = (): string[] => scripts.flatMap((url) => /Editor|GitPanel|TerminalPanel/.exec(url) ?? []);
  await workspace.open("Files");
  await expect(workspace.button("index.html")).toBeVisible();
  expect(loaded()).toEqual([]);
  await workspace.button("index.html").click();
  await expect(workspace.panel.getByRole("textbox")).toContainText("Hello");
  expect(loaded()).toEqual(["Editor"]);
  await workspace.open("Git");
  await expect(workspace.panel).toContainText("Git is not available");
  const terminal = await workspace.newTerminal();
  expect(loaded()).toEqual(["Editor", "GitPanel", "TerminalPanel"]);
  await terminal.run("echo $((6*7))");
  await terminal.expectLine("42");
  await expect((await workspace.preview(site)).getByRole("heading")).toHaveText("Hello");
  proxy.stop();
});

test("axe finds nothing in the panels, light or dark @phone", async ({
  patchbay,
  repository,
  site,
  workspace,
  chat,
  page,
}) => {
  repository.commit("Start", { "src/cart.ts": 'export const total = 1; // "cents"\n', "logo.png": PNG });
  repository.write({ "src/cart.ts": 'export const total = 2; // "cents"\n' });
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await page.locator("input[type=file]").setInputFiles(repository.path("logo.png"));
  await chat.composer.fill("@ca");
  await expect(page.getByRole("option", { name: "cart.ts" })).toBeVisible();
  await expectAccessible(page, "composer");

  await workspace.open("Files");
  await workspace.button("src").click();
  await workspace.button("Actions for src").click();
  await expectAccessible(page, "tree");
  await workspace.button("cart.ts").click();
  await expect(workspace.panel.getByText("export", { exact: true })).toBeVisible();
  await expectAccessible(page, "editor");

  await workspace.open("Git");
  await expect(workspace.panel.getByRole("insertion")).toBeVisible();
  await expectAccessible(page, "git");
  await workspace.newTerminal();
  await expectAccessible(page, "terminal");
  await (await workspace.preview(site)).close();
  await expectAccessible(page, "previews");
});
