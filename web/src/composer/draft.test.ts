import { expect, test, vi } from "vitest";
import { memoryStorage } from "../state/storage";
import type { Attachment } from "../uploads/attachment";
import { readUploadReply, type UploadRequest } from "../uploads/upload";
import { Drafts, isSendable, MAX_FILES, MAX_STORED_LENGTH, maxFileBytes, stagedFiles } from "./draft";

const STAGED: Attachment = {
  relativePath: "uploads/1/a",
  absolutePath: "/data/a",
  fileName: "a",
  kind: "text",
  sizeBytes: 1,
};

function setUp() {
  const storage = memoryStorage();
  const uploads: (UploadRequest & { resolve(file: Attachment): void; reject(error: Error): void })[] = [];
  const load = () =>
    new Drafts(storage, (request) => new Promise((resolve, reject) => uploads.push({ ...request, resolve, reject })));
  const drafts = load();
  return { storage, uploads, load, drafts, draft: drafts.of("agent", "") };
}

const file = (name = "a"): File => new File(["x"], name);

test("a message waits for its files, and a failed one can be tried again", async () => {
  const { draft, uploads } = setUp();
  draft.write("look");
  draft.attach([file()], "/srv/shop");
  uploads[0]?.onProgress(0.5);
  expect(draft.content.value.files).toMatchObject([{ state: "uploading", progress: 0.5 }]);
  expect(isSendable(draft.content.value)).toBe(false);

  uploads[0]?.reject(new Error("agent offline"));
  await vi.waitFor(() => expect(draft.content.value.files).toMatchObject([{ problem: "The agent is offline." }]));
  expect(isSendable(draft.content.value)).toBe(false);

  draft.retry(draft.content.value.files[0]?.id ?? "", "/srv/shop");
  uploads[1]?.resolve(STAGED);
  await vi.waitFor(() => expect(isSendable(draft.content.value)).toBe(true));
});

test("text and staged files survive a reload, and follow a new conversation to its id", async () => {
  const { draft, drafts, uploads, load, storage } = setUp();
  draft.write("look");
  draft.attach([file(), file("unfinished")], "/srv/shop");
  drafts.carry("agent", "c1");
  uploads[0]?.resolve(STAGED);
  await vi.waitFor(() => expect(stagedFiles(draft.content.value)).toHaveLength(1));
  expect(load().of("agent", "c1").content.value).toMatchObject({ text: "look", files: [{ attachment: STAGED }] });
  expect([drafts.of("agent", "").empty, load().of("agent", "").empty]).toEqual([true, true]);
  draft.clear();
  expect(storage.keys()).toEqual([]);
});

test("a long text is kept out of storage, and the draft says so", () => {
  const { draft, storage } = setUp();
  draft.write("short");
  draft.write("x".repeat(MAX_STORED_LENGTH + 1));
  expect([storage.keys(), draft.unsaved.value]).toEqual([[], true]);
  draft.write("short again");
  expect(draft.unsaved.value).toBe(false);
});

test("removing a file ends its upload, and it stays removed", async () => {
  const { draft, uploads } = setUp();
  draft.attach([file(), file(), file("third")], "/srv/shop");
  draft.detach(draft.content.value.files[0]?.id ?? "");
  expect(uploads.map(({ signal }) => signal.aborted)).toEqual([true, false]);
  uploads[0]?.reject(new Error("aborted"));
  await vi.waitFor(() => expect(uploads).toHaveLength(3));
  expect(draft.content.value.files.map(({ name }) => name)).toEqual(["a", "third"]);
});

test("too many files are refused before any byte is sent", () => {
  const { draft, uploads } = setUp();
  expect(() => draft.attach(Array(MAX_FILES + 1).fill(file()), "/")).toThrow("9 files at most");
  expect(uploads).toEqual([]);
});

test.each([
  [[], 60],
  [["PATCHBAY_SEARCH_V1"], 32],
])("an agent with the capabilities %j is sent no byte of a file over %i MiB", (capabilities, mib) => {
  const { draft, uploads } = setUp();
  const limit = maxFileBytes({ id: "agent", name: "", online: true, capabilities });
  const sized = (name: string, size: number) => ({ name, size }) as File;
  draft.attach([sized("over", mib * 2 ** 20 + 1), sized("fits", mib * 2 ** 20)], "/", limit);
  draft.retry(draft.content.value.files[0]?.id ?? "", "/", limit);
  expect(draft.content.value.files[0]).toMatchObject({ state: "failed", problem: `It is over ${mib} MiB.` });
  expect(uploads.map(({ file }) => file.name)).toEqual(["fits"]);
});

test.each([
  [200, '{"files":[],"skipped":["a.bin is not readable"]}', "a.bin is not readable"],
  [503, '{"error":"agent offline"}', "agent offline"],
  [413, "<html>", "status 413"],
  [0, "", "connection was lost"],
])("an upload answered with %i %s fails with the reason", (status, body, want) => {
  expect(() => readUploadReply(status, body)).toThrow(want);
});

test("a draft follows another tab's, and is gone once that tab has sent it", async () => {
  const { draft, uploads, load } = setUp();
  const otherTab = load();
  const other = otherTab.of("agent", "");
  draft.write("look");
  draft.attach([file()], "/");
  uploads[0]?.resolve(STAGED);
  await vi.waitFor(() => expect(stagedFiles(draft.content.value)).toHaveLength(1));
  otherTab.reload();
  expect(other.content.value).toMatchObject({ text: "look", files: [{ attachment: STAGED }] });
  draft.clear();
  otherTab.reload();
  expect(other.empty).toBe(true);
});

test("another tab's typing and this tab's upload leave each other alone", () => {
  const { draft, drafts, uploads, load } = setUp();
  draft.attach([file()], "/");
  load().of("agent", "").write("typed there");
  uploads[0]?.onProgress(0.5);
  drafts.reload();
  expect(draft.content.value).toMatchObject({ text: "typed there", files: [{ state: "uploading" }] });
});

test("another tab does not replace a text that only this tab has", () => {
  const { draft, drafts, load } = setUp();
  draft.write("x".repeat(MAX_STORED_LENGTH + 1));
  load().of("agent", "").write("typed there");
  drafts.reload();
  expect(draft.content.value.text).toHaveLength(MAX_STORED_LENGTH + 1);
});

test("drafts are at risk while any has an upload, a long text or a write that failed", async () => {
  const { draft, drafts, uploads, storage } = setUp();
  drafts.of("agent", "other").write("stored");
  expect(drafts.atRisk).toBe(false);
  draft.attach([file()], "/");
  expect(drafts.atRisk).toBe(true);
  uploads[0]?.resolve(STAGED);
  await vi.waitFor(() => expect(drafts.atRisk).toBe(false));
  draft.write("x".repeat(MAX_STORED_LENGTH + 1));
  expect(drafts.atRisk).toBe(true);
  draft.clear();
  expect(drafts.atRisk).toBe(false);
  vi.spyOn(storage, "set").mockReturnValueOnce(false);
  draft.write("no room");
  expect(drafts.atRisk).toBe(true);
});
