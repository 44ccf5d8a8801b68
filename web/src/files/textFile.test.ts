import { beforeEach, expect, test, vi } from "vitest";
import { openWorkspace } from "../testing/workspace";
import { editKey, MAX_STORED_LENGTH, moveEdits, restoreEdits, unsavedEdits, type Version } from "./edits";
import { touchesFile, touchesFolder } from "./files";
import { decodeText, encodeText } from "./text";
import { TextFile } from "./textFile";

beforeEach(() => unsavedEdits.set(new Map()));

test.each(["", "a\n", "a\r\nb\r\n", "\uFEFFa\r\n", "a\r\nb\nc\r", "\na\r\n", "a\r\r\n"])(
  "%j is saved as it was",
  (content) => {
    expect(encodeText(decodeText(content))).toBe(content);
  },
);

async function opened(content: string) {
  const { gateway, workspace } = await openWorkspace();
  const file = new TextFile(workspace, "src/a.txt");
  const onDisk = async (value: { content: string; contentHash: string; mtimeMs: bigint }): Promise<Version> => {
    file.fetched.invalidate();
    const hide = file.fetched.show();
    await gateway.answer({ case: "fsReadEditableTextResp", value });
    hide();
    return file.fetched.state.value.value as Version;
  };
  const written = async () =>
    (await gateway.answer({ case: "fsWriteTextResp", value: { contentHash: "saved" } })).value;
  return {
    gateway,
    workspace,
    file,
    onDisk,
    written,
    first: await onDisk({ content, contentHash: "h1", mtimeMs: 1n }),
  };
}

test("the byte order mark and line endings cross the wire both ways", async () => {
  const { file, first, written } = await opened("\uFEFFa\r\n");
  expect(first.text).toBe("a\n");
  file.edit("a\nb\n", first);
  void file.save();
  expect(await written()).toMatchObject({
    content: "\uFEFFa\r\nb\r\n",
    expectedContentHash: "h1",
    expectedMtimeMs: 1n,
  });
  expect(unsavedEdits.value.size).toBe(0);
});

test("a save names the version that was edited, so a change meanwhile is refused until the user insists", async () => {
  const { gateway, file, first, onDisk, written } = await opened("a");
  file.edit("mine", first);
  file.edit("mine too", await onDisk({ content: "theirs", contentHash: "h2", mtimeMs: 2n }));
  const saving = file.save().catch(String);
  const asked = await gateway.answer({ case: "error", value: { message: "File changed since the last full Read." } });
  expect(asked.value).toMatchObject({ expectedContentHash: "h1" });
  expect(await saving).toContain("Not saved");
  void file.overwrite();
  expect(await written()).toMatchObject({ content: "mine too", expectedContentHash: "h2", expectedMtimeMs: 2n });
});

test("a file that was only touched is no conflict", async () => {
  const { file, first, onDisk, written } = await opened("a");
  file.edit("b", first);
  await onDisk({ content: "a", contentHash: "h1", mtimeMs: 9n });
  void file.save();
  expect(await written()).toMatchObject({ expectedContentHash: "h1", expectedMtimeMs: 9n });
});

test("what is typed during a save stays, on top of the saved version", async () => {
  const { file, first, written } = await opened("a");
  file.edit("ab", first);
  void file.save();
  file.edit("abc", first);
  await written();
  await vi.advanceTimersByTimeAsync(0);
  expect(unsavedEdits.value.get(file.key)).toMatchObject({ text: "abc", base: { text: "ab", hash: "saved" } });
});

test("going back to the old text during a save is an edit of the saved one", async () => {
  const { file, first, written } = await opened("a");
  file.edit("b", first);
  void file.save();
  file.edit("a", first);
  await written();
  await vi.advanceTimersByTimeAsync(0);
  expect(unsavedEdits.value.get(file.key)).toMatchObject({ text: "a", base: { text: "b" } });
});

test("an edit that turns out to be on disk is no longer unsaved", async () => {
  const { file, first, onDisk } = await opened("a");
  file.edit("b", first);
  await onDisk({ content: "b", contentHash: "h2", mtimeMs: 2n });
  expect(unsavedEdits.value.size).toBe(0);
});

test("an edit outlives the page, unless it is too large or was dropped", async () => {
  const { workspace, file, first } = await opened("\uFEFFa\r\n");
  const reloaded = () => {
    unsavedEdits.set(new Map());
    restoreEdits(workspace);
    return unsavedEdits.value.get(file.key);
  };
  file.edit("b", first);
  expect(reloaded()).toEqual({ base: first, text: "b", stored: true });
  file.revert();
  expect(reloaded()).toBeUndefined();
  file.edit("b", first);
  file.edit("x".repeat(MAX_STORED_LENGTH), first);
  expect(unsavedEdits.value.get(file.key)?.stored).toBe(false);
  expect(reloaded()).toBeUndefined();
});

test("an edit follows a renamed folder, and goes with a deleted one", async () => {
  const { workspace, file, first } = await opened("a");
  file.edit("b", first);
  moveEdits(workspace, "sr");
  moveEdits(workspace, "src", "lib");
  expect([...unsavedEdits.value.keys()]).toEqual([editKey(workspace, "lib/a.txt")]);
  moveEdits(workspace, "lib");
  expect(unsavedEdits.value.size).toBe(0);
});

test.each([
  [["src/a.txt"], true, true],
  [["src"], true, true],
  [["src/new/b.txt"], false, true],
  [["srcs/a.txt"], false, false],
  [undefined, true, true],
])("a change of %j touches src/a.txt: %j, and src: %j", (paths, file, folder) => {
  const change = { fs: true, git: true, paths };
  expect([touchesFile(change, "src/a.txt"), touchesFolder(change, "src")]).toEqual([file, folder]);
});
