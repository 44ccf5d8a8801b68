import { expect, test } from "vitest";
import { openWorkspace } from "../testing/workspace";
import { readPatch } from "./patch";
import { Repository } from "./repository";
import { readBranches, readState } from "./state";

const brief = (patch: string): string[] =>
  readPatch(patch).map(
    ({ kind, oldNumber, newNumber, text }) => `${kind} ${oldNumber ?? ""}:${newNumber ?? ""} ${text}`,
  );

test("a patch is numbered, and lines that look like headers stay lines", () => {
  const header = "diff --git a/x b/x\nold mode 100644\n--- a/x\n+++ b/x\n";
  expect(brief(`${header}@@ -9,2 +10,2 @@ f\n a\n--- b\n+++ c\n\\ No newline\n${header}`)).toEqual([
    "note : old mode 100644",
    "hunk : @@ -9,2 +10,2 @@ f",
    "same 9:10 a",
    "removed 10: -- b",
    "added :11 ++ c",
    "note : No newline",
    "note : old mode 100644",
  ]);
});

test("a merge's patch has two columns of signs, and a cut one ends where it ends", () => {
  expect(brief("@@@ -1,1 -1,1 +1,5 @@@\n++<<<<<<< HEAD\n +ou").slice(1)).toEqual([
    "added :1 <<<<<<< HEAD",
    "added :2 ou",
  ]);
});

test("the words that changed within a line are marked, unless all did", () => {
  const lines = readPatch("@@ -1,2 +1,2 @@\n-retries = 10;\n-  old\n+retries = 15;\n+  new\n").slice(1);
  expect(lines.map(({ text, changed }) => changed && text.slice(...changed))).toEqual([
    "10",
    undefined,
    "15",
    undefined,
  ]);
});

test("a file changed again after staging is in both groups, and a conflict in neither", () => {
  const entries = [
    { path: "both", indexStatus: "A", worktreeStatus: "M", staged: true },
    { path: "new", indexStatus: "?", worktreeStatus: "?", untracked: true },
    { path: "moved", oldPath: "was", indexStatus: "R", worktreeStatus: ".", staged: true },
    { path: "clash", oldPath: null, indexStatus: "U", worktreeStatus: "U", staged: true, conflicted: true },
  ];
  const { staged, unstaged, conflicted } = readState({ status: "ready", entries });
  const names = [staged, unstaged, conflicted].map((files) => files.map(({ letter, path }) => letter + path));
  expect(names).toEqual([["Aboth", "Rmoved"], ["Mboth", "?new"], ["Uclash"]]);
});

test("a remote branch is listed only if it has no local twin", () => {
  const branches = ["local main", "remote main", "remote fix"].map((entry) => {
    const [kind, name] = entry.split(" ");
    return { kind, name, fullName: kind === "local" ? name : `origin/${name}` };
  });
  expect(readBranches({ branches }).map(({ fullName }) => fullName)).toEqual(["main", "origin/fix"]);
});

test("a commit message outlives its panel", async () => {
  const { workspace } = await openWorkspace();
  new Repository(workspace).message.set("Fix it");
  const again = new Repository(workspace);
  expect(again.message.value).toBe("Fix it");
  again.message.set("");
  expect(workspace.storage.keys()).toEqual([]);
});

test("a failed write is a normal reply: it rejects with git's words, and its state is taken", async () => {
  const { gateway, workspace } = await openWorkspace();
  const repository = new Repository(workspace);
  const pushing = repository.run("push").catch(String);
  const resultJson = JSON.stringify({ ok: false, stderr: "rejected\n", state: { status: "ready", behind: 2 } });
  await gateway.answer({ case: "gitResponse", value: { resultJson } });
  expect(await pushing).toBe("Error: rejected");
  expect(repository.status.fetched.state.value.value?.behind).toBe(2);
});

test.each([
  ["/srv/shop", "/srv/shop", "api/a.go", "api/a.go"],
  ["/srv/shop/api", "/srv/shop", "api/a.go", "a.go"],
  ["/srv/shop/api", "/srv/shop", "apis/a.go", undefined],
  ["C:\\Shop\\Api", "C:/Shop", "Api/a.go", "a.go"],
])("from %j, in the repository %j, %j is %j", async (workdir, root, path, want) => {
  const { workspace } = await openWorkspace(workdir);
  expect(new Repository(workspace).pathInWorkspace(root, path)).toBe(want);
});
