import { chmodSync, existsSync, rmSync, statSync, symlinkSync } from "node:fs";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { PNG } from "./support/project";
import { expect, test } from "./support/workspace";

test("browse, search, create, rename and delete @phone", async ({ patchbay, repository, workspace, page }) => {
  repository.write({
    "src/cart/total.ts": "export const total = 1;\n",
    "logo.png": PNG,
    ".gitignore": "*.log\n",
    "debug.log": "",
  });
  await page.goto((await patchbay.up()).signInUrl);
  await workspace.open("Files");
  await expect(workspace.panel.getByRole("listitem")).toHaveText(["src", ".gitignore", "logo.png"]);
  await workspace.button("Show ignored files").click();
  await expect(workspace.button("debug.log")).toBeVisible();

  await workspace.button("logo.png").click();
  await expect(workspace.panel.getByRole("img", { name: "logo.png" })).toHaveJSProperty("naturalWidth", 2);
  await workspace.button("Back to the files").click();
  await workspace.panel.getByRole("searchbox").fill("TOTAL");
  await workspace.button("total.ts src/cart").click();
  await expect(workspace.panel.getByText("export", { exact: true })).toHaveClass(/keyword/);
  repository.write({ "src/cart/total.ts": "export const total = 2;\n" });
  await expect(workspace.panel.getByRole("textbox")).toHaveText("export const total = 2;");
  await workspace.button("Back to the files").click();
  await workspace.panel.getByRole("searchbox").clear();

  await workspace.button("New folder").click();
  await workspace.answer("Create", "docs");
  await workspace.button("Actions for docs").click();
  await workspace.button("New file", workspace.panel.getByRole("listitem")).click();
  await workspace.answer("Create", "<b>plan.md");
  await workspace.panel.getByRole("textbox", { name: "Text of docs/<b>plan.md" }).fill("# Plan");
  await workspace.button("Save").click();
  await expect.poll(() => repository.read("docs/<b>plan.md")).toBe("# Plan");
  await workspace.button("Back to the files").click();

  await workspace.button("Actions for docs/<b>plan.md").click();
  await workspace.button("Rename").click();
  await workspace.answer("Rename", "done.md");
  await expect(workspace.button("done.md")).toBeVisible();
  await workspace.button("Actions for docs").click();
  await workspace.button("Delete").click();
  await workspace.answer("Delete");
  await expect(workspace.button("docs")).toBeHidden();
  expect(existsSync(repository.path("docs"))).toBe(false);
});

test("a save keeps line endings, byte order mark and mode, and never overwrites unasked", async ({
  patchbay,
  project,
  workspace,
  page,
}) => {
  project.write({ "run.bat": "\uFEFFone\r\n", "mixed.txt": "one\r\ntwo\n" });
  chmodSync(project.path("run.bat"), 0o750);
  await page.goto((await patchbay.up()).signInUrl);
  await workspace.open("Files");
  const editor = workspace.panel.getByRole("textbox");
  const append = async (text: string): Promise<void> => {
    await editor.press("ControlOrMeta+End");
    await page.keyboard.type(text);
  };

  await workspace.button("run.bat").click();
  await append("two\n");
  await editor.press("ControlOrMeta+s");
  await expect.poll(() => project.read("run.bat")).toBe("\uFEFFone\r\ntwo\r\n");
  expect(statSync(project.path("run.bat")).mode & 0o777).toBe(0o750);
  await workspace.button("Back to the files").click();
  await workspace.button("mixed.txt").click();
  await append("three");
  await workspace.button("Back to the files").click();
  await workspace.button("mixed.txt Not saved").click();
  await workspace.button("Save").click();
  await expect.poll(() => project.read("mixed.txt")).toBe("one\r\ntwo\nthree");

  await append(" mine");
  project.write({ "mixed.txt": "theirs" });
  await editor.press("ControlOrMeta+s");
  await expect(workspace.panel.getByText("Not saved: the file has changed")).toBeVisible();
  expect(project.read("mixed.txt")).toBe("theirs");
  await workspace.button("Save mine anyway").click();
  await expect.poll(() => project.read("mixed.txt")).toBe("one\r\ntwo\nthree mine");

  await append(" again");
  project.write({ "mixed.txt": "theirs again" });
  await workspace.button("Drop my edits").click();
  await expect(editor).toHaveText("theirs again");

  await append(" and mine");
  await workspace.button("Revert").click();
  await page.getByRole("dialog").getByRole("button", { name: "Cancel" }).click();
  rmSync(project.path("mixed.txt"));
  await page.reload();
  await workspace.button("Go on editing mixed.txt").click();
  await workspace.button("Save mine anyway").click();
  await expect(workspace.button("Save mine anyway")).toBeHidden();
  await expect
    .poll(() => existsSync(project.path("mixed.txt")) && project.read("mixed.txt"))
    .toBe("theirs again and mine");
});

test("binary, oversized and out-of-bounds files get a message", async ({ patchbay, project, workspace, page }) => {
  project.write({
    "data.bin": Buffer.from([0, 1, 2, 255]),
    "huge.txt": "x".repeat(3 * 1024 * 1024 + 1),
    "fake.png": "text",
    "../outside.txt": "private",
  });
  symlinkSync(project.path("../outside.txt"), project.path("link.txt"));
  await page.goto((await patchbay.up()).signInUrl);
  await workspace.open("Files");
  for (const [name, reason] of [
    ["data.bin", /binary/],
    ["huge.txt", /MiB/],
    ["fake.png", /image/],
    ["link.txt", /outside/],
  ] as const) {
    await workspace.button(name).click();
    await expect(workspace.panel.getByRole("region", { name: "This file cannot be shown" })).toContainText(reason);
    await workspace.button("Back to the files").click();
  }

  await workspace.button("New file").click();
  await workspace.answer("Create", "../escaped.txt");
  await expect(workspace.dialog.getByRole("alert")).toBeVisible();
  await workspace.answer("Create", "fake.png");
  await expect(workspace.dialog.getByRole("alert")).toHaveText("fake.png already exists.");
  expect([project.read("../escaped.txt"), project.read("fake.png")]).toEqual([undefined, "text"]);
});

test("@ mentions a file, and a draft survives a reload @phone", async ({ patchbay, project, chat, page }) => {
  project.write({ "src/cart.ts": "", "src/cart.test.ts": "", "my notes.md": "" });
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  const options = page.getByRole("listbox", { name: "Files to mention" }).getByRole("option");
  await chat.composer.pressSequentially("compare @cart");
  await expect(options).toHaveCount(2);
  const second = (await options.nth(1).innerText()).split(" ")[0];
  await chat.composer.press("ArrowDown");
  await chat.composer.press("Enter");
  await page.keyboard.type("with @note");
  await options.filter({ hasText: "my notes.md" }).click();
  const text = `compare @src/${second} with @"my notes.md" `;
  await expect(chat.composer).toHaveValue(text);

  await page.reload();
  await expect(chat.composer).toHaveValue(text);
  await chat.button("Send").click();
  await chat.expectAnswer(`You said: ${text.trim()}`);
  await page.reload();
  await expect(chat.composer).toHaveValue("");
});
