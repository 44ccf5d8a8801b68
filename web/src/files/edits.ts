import { isWithin } from "../folders/paths";
import { asNumber, asObject, asString, parseJson } from "../state/json";
import { Store } from "../state/store";
import type { Workspace } from "../workspace/workspace";
import type { FileText } from "./text";

/** For all edits together, each with the text that it began from. The rest of the browser's storage is the outbox's. */
export const MAX_STORED_LENGTH = 512 * 1024;
const KEY_PREFIX = "edit:";

/** A file as it was on disk at one moment. */
export interface Version extends FileText {
  hash: string;
  mtimeMs: bigint;
}

/** Text that is not saved yet, and the version that it was made from. */
export interface Edit {
  base: Version;
  text: string;
}

/** Edits by agent, folder and path. They outlive their editor and, if they are stored, the page. */
export const unsavedEdits = new Store<ReadonlyMap<string, Edit & { stored: boolean }>>(new Map());

export function editKey({ agentId, workdir }: Workspace, path: string): string {
  return `${KEY_PREFIX}${agentId}\0${workdir}\0${path}`;
}

export function editedPaths(workspace: Workspace): string[] {
  const prefix = editKey(workspace, "");
  return [...unsavedEdits.value.keys()].filter((key) => key.startsWith(prefix)).map((key) => key.slice(prefix.length));
}

/** Replaces a file's edit, or without one forgets it. */
export function keepEdit(workspace: Workspace, path: string, edit?: Edit): void {
  const key = editKey(workspace, path);
  const edits = new Map(unsavedEdits.value);
  const stored = edit !== undefined && store(workspace, key, edit);
  if (!stored) workspace.storage.remove(key);
  if (edit) edits.set(key, { ...edit, stored });
  else edits.delete(key);
  unsavedEdits.set(edits);
}

function store({ storage }: Workspace, key: string, { base, text }: Edit): boolean {
  const others = storage.keys().filter((other) => other !== key && other.startsWith(KEY_PREFIX));
  const taken = others.reduce((sum, other) => sum + (storage.get(other)?.length ?? 0), 0);
  if (taken + base.text.length + text.length > MAX_STORED_LENGTH) return false;
  return storage.set(key, JSON.stringify({ base: { ...base, mtimeMs: Number(base.mtimeMs) }, text }));
}

/** Takes up the edits that an earlier page left in a workspace. */
export function restoreEdits(workspace: Workspace): void {
  const edits = new Map(unsavedEdits.value);
  for (const key of workspace.storage.keys()) {
    if (!key.startsWith(editKey(workspace, "")) || edits.has(key)) continue;
    const { base, text } = asObject(parseJson(workspace.storage.get(key) ?? ""));
    if (typeof text === "string") edits.set(key, { base: readVersion(base), text, stored: true });
  }
  unsavedEdits.set(edits);
}

function readVersion(stored: unknown): Version {
  const { text, bom, crlf, hash, mtimeMs } = asObject(stored);
  return {
    text: asString(text),
    bom: bom === true,
    crlf: crlf === true,
    hash: asString(hash),
    mtimeMs: BigInt(Math.trunc(asNumber(mtimeMs))),
  };
}

/** Has the edits of a file, or of all in a folder, follow it to a new path, or without one go with it. */
export function moveEdits(workspace: Workspace, from: string, to?: string): void {
  for (const path of editedPaths(workspace)) {
    if (!isWithin(path, from)) continue;
    const edit = unsavedEdits.value.get(editKey(workspace, path));
    keepEdit(workspace, path);
    if (to !== undefined) keepEdit(workspace, to + path.slice(from.length), edit);
  }
}
