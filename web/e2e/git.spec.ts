import { PNG, Project, provide } from "./support/project";
import { expect, test } from "./support/workspace";

const ODD_NAMES = ["with space.txt", `"it's".txt`, "größe 日本.txt", "-rf"];

test("a new repository: odd names are shown, staged, unstaged, committed and discarded", async ({
  patchbay,
  repository,
  workspace,
  page,
}) => {
  repository.write({ ...Object.fromEntries(ODD_NAMES.map((name) => [name, `in ${name}\n`])), "logo.png": PNG });
  await page.goto((await patchbay.up()).signInUrl);
  await workspace.open("Git");
  await workspace.panel.getByRole("tab", { name: "History" }).click();
  await expect(workspace.panel).toContainText("No commits yet");
  await workspace.panel.getByRole("tab", { name: "Changes" }).click();
  await expect(workspace.change("Not staged", "logo.png")).toContainText("binary");

  for (const name of ODD_NAMES) {
    await expect(workspace.change("Not staged", name).getByRole("insertion")).toHaveText(`in ${name}`);
    await workspace.button("Stage", workspace.change("Not staged", name)).click();
    await expect(workspace.change("Staged", name).getByRole("insertion")).toHaveText(`in ${name}`);
  }
  await workspace.button("Unstage", workspace.change("Staged", "-rf")).click();
  await workspace.panel.getByLabel("Commit message").fill("-m First");
  await workspace.button("Commit").click();
  await expect(workspace.button("Commit all")).toBeVisible();
  expect(repository.git("ls-files", "-z").split("\0").filter(Boolean).sort()).toEqual(ODD_NAMES.slice(0, 3).sort());

  await workspace.button("Discard", workspace.change("Not staged", "-rf")).click();
  await workspace.answer("Cancel");
  expect(repository.read("-rf")).toBeDefined();
  await workspace.button("Discard", workspace.change("Not staged", "-rf")).click();
  await workspace.answer("Discard");
  await expect(workspace.change("Not staged", "-rf")).toBeHidden();
  expect(repository.read("-rf")).toBeUndefined();

  await workspace.panel.getByRole("tab", { name: "History" }).click();
  await workspace.panel.getByRole("button", { name: "-m First" }).click();
  await expect(workspace.panel.getByRole("listitem", { name: "größe 日本.txt" }).getByRole("insertion")).toHaveText(
    "in größe 日本.txt",
  );
});

test("branches, push, fetch and pull, and a push that is refused", async ({
  patchbay,
  repository,
  workspace,
  page,
}) => {
  const origin = new Project(repository.path("../origin"));
  origin.init();
  origin.commit("Start", { "a.txt": "1\n" });
  repository.git("remote", "add", "origin", origin.root);
  repository.git("pull", "origin", "main");
  await page.goto((await patchbay.up()).signInUrl);
  await workspace.open("Git");

  await workspace.button("Branch: main").click();
  await workspace.answer("Create", "fix/größe");
  await expect(workspace.button("Branch: fix/größe")).toBeVisible();
  repository.write({ "a.txt": "2\n" });
  await workspace.panel.getByLabel("Commit message").fill("Mine");
  await workspace.button("Commit all").click();
  await workspace.button("Push").click();
  await expect.poll(() => origin.git("log", "--all", "--format=%s")).toContain("Mine");

  origin.git("switch", "fix/größe");
  origin.commit("Theirs", { "a.txt": "3\n" });
  await workspace.button("Push").click();
  await expect(workspace.panel.getByRole("alert")).toContainText("rejected");
  await workspace.button("Fetch").click();
  await workspace.button("Pull 1").click();
  await expect.poll(() => repository.read("a.txt")).toBe("3\n");

  await workspace.button("Branch: fix/größe").click();
  await workspace.answer("main");
  await expect(workspace.button("Branch: main")).toBeVisible();
  expect(repository.read("a.txt")).toBe("1\n");
});

test("a merge conflict is shown, resolved and committed @phone", async ({ patchbay, repository, workspace, page }) => {
  repository.commit("Start", { "price.txt": "10\n" });
  repository.git("switch", "--create", "sale");
  repository.commit("Lower", { "price.txt": "8\n" });
  repository.git("switch", "main");
  repository.commit("Raise", { "price.txt": "12\n" });
  expect(() => repository.git("merge", "sale")).toThrow();
  await page.goto((await patchbay.up()).signInUrl);
  await workspace.open("Git");
  const conflict = workspace.change("Conflicts", "price.txt");
  await expect(conflict).toContainText("<<<<<<< HEAD");
  await workspace.panel.getByLabel("Commit message").fill("Meet halfway");
  await expect(workspace.button("Commit all")).toBeDisabled();

  await workspace.button("Open file", conflict).click();
  await workspace.panel.getByRole("textbox", { name: "Text of price.txt" }).press("ControlOrMeta+a");
  await page.keyboard.type("11");
  await workspace.button("Save").click();
  await expect.poll(() => repository.read("price.txt")).toBe("11");
  await workspace.open("Git");
  await workspace.button("Mark as resolved").click();
  await workspace.button("Commit").click();
  await expect(workspace.panel).toContainText("No changes");
  expect(repository.git("log", "--merges", "--format=%s")).toBe("Meet halfway");
});

test("a machine without git, then a folder without a repository", async ({ patchbay, project, workspace, page }) => {
  await page.goto((await patchbay.up()).signInUrl);
  await workspace.open("Git");
  await expect(workspace.panel.getByRole("region", { name: "Git is not available" })).toContainText(/install/i);

  provide(patchbay.bin, "git");
  await workspace.button("Try again").click();
  await workspace.button("Create a repository").click();
  await expect(workspace.button("Branch: main")).toBeVisible();
  expect(project.git("rev-parse", "--show-toplevel")).toBe(project.root);
});
