import { createServer } from "vite";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { expect, test } from "./support/workspace";

const greeting = (text: string): string =>
  `document.querySelector("h1").textContent = "${text}"; import.meta.hot.accept();`;

test("a Vite dev server works through a tunnel, with hot reload, until it is no longer exposed", async ({
  patchbay,
  project,
  workspace,
  page,
}) => {
  project.write({
    "index.html": '<!doctype html><h1></h1><input aria-label="Note"><script type="module" src="/main.js"></script>',
    "main.js": 'import "./greeting.js";',
    "greeting.js": greeting("Before"),
  });
  const vite = await createServer({
    root: project.root,
    configFile: false,
    logLevel: "silent",
    server: { host: "127.0.0.1", port: 0 },
  });
  try {
    const port = Number(new URL((await vite.listen()).resolvedUrls?.local[0] ?? "").port);
    await page.goto((await patchbay.up()).signInUrl);
    const preview = await workspace.preview(port);
    await expect(preview.getByRole("heading")).toHaveText("Before");
    await expect.poll(() => vite.ws.clients.size).toBe(1);
    await preview.getByLabel("Note").fill("kept");
    project.write({ "greeting.js": greeting("After") });
    await expect(preview.getByRole("heading")).toHaveText("After");
    await expect(preview.getByLabel("Note")).toHaveValue("kept");

    const address = preview.url();
    await preview.close();
    await page.reload();
    await expect(workspace.panel.getByRole("listitem")).toContainText("Answering · expires at");
    await workspace.button("Stop exposing").click();
    await expect(workspace.panel.getByRole("listitem")).toBeHidden();
    expect((await fetch(address)).status).toBe(404);
  } finally {
    await vite.close();
  }
});

test("a command that an engine left running is listed, read and stopped", async ({
  patchbay,
  workspace,
  chat,
  page,
}) => {
  test.skip(process.platform !== "linux", "Elsewhere the agent sees only commands that were started through it.");
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await workspace.open("Previews");
  await workspace.panel.getByLabel("Port or address").fill("ftp://localhost");
  await workspace.button("Expose").click();
  await expect(workspace.panel.getByRole("alert")).toContainText("http://");

  await chat.send("serve");
  await expect(chat.answers).toHaveText(/Started \d+\./);
  const pid = Number(/\d+/.exec(await chat.answers.innerText()));
  const command = workspace.panel.getByRole("region", { name: "Background commands" }).getByRole("listitem");
  await command.getByRole("button", { name: "Running since" }).click();
  await expect(command.getByText("listening", { exact: true })).toBeVisible();

  await workspace.button("Stop").click();
  await expect(command).toContainText("Ended");
  await expect(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH")).toPass();
  await workspace.button("Clear finished").click();
  await expect(command).toBeHidden();
});
