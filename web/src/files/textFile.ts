import { t } from "../i18n/t";
import { Fetched } from "../state/fetched";
import { Store } from "../state/store";
import type { Change, Watched } from "../workspace/watch";
import type { Workspace } from "../workspace/workspace";
import { announce, touchesFile } from "./files";
import { decodeText, encodeText, type FileText } from "./text";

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

/** Edits by agent, folder and path. They outlive their editor, so that looking at something else loses nothing. */
export const unsavedEdits = new Store<ReadonlyMap<string, Edit>>(new Map());

export function editKey({ agentId, workdir }: Workspace, path: string): string {
  return `${agentId}\0${workdir}\0${path}`;
}

/** Has the edits of a file, or of all in a folder, follow it to a new path, or without one go with it. */
export function moveEdits(workspace: Workspace, from: string, to?: string): void {
  const prefix = editKey(workspace, from);
  const moved = [...unsavedEdits.value].flatMap(([key, edit]): [string, Edit][] => {
    if (key !== prefix && !key.startsWith(`${prefix}/`)) return [[key, edit]];
    return to === undefined ? [] : [[editKey(workspace, to) + key.slice(prefix.length), edit]];
  });
  unsavedEdits.set(new Map(moved));
}

/** One text file: what is on disk, and what the user has made of it. */
export class TextFile implements Watched<Version> {
  readonly fetched = new Fetched(() => this.read());
  readonly key: string;

  constructor(
    private readonly workspace: Workspace,
    private readonly path: string,
  ) {
    this.key = editKey(workspace, path);
  }

  touchedBy(change: Change): boolean {
    return touchesFile(change, this.path);
  }

  /** Takes the editor's text. `shown` is the version that the editor began from. */
  edit(text: string, shown: Version): void {
    const base = unsavedEdits.value.get(this.key)?.base ?? shown;
    this.keep(text === base.text ? undefined : { base, text });
  }

  revert(): void {
    this.keep(undefined);
  }

  /** Saves, unless the file has changed since the edit began. */
  async save(): Promise<void> {
    const edit = unsavedEdits.value.get(this.key);
    const onDisk = this.fetched.state.value.value;
    // A file that was only touched has a new time, which the agent may also compare.
    if (edit) await this.write(edit, onDisk?.hash === edit.base.hash ? onDisk : edit.base);
  }

  /** Saves over the latest version that is known, or makes the file anew if it is gone. */
  async overwrite(): Promise<void> {
    const edit = unsavedEdits.value.get(this.key);
    if (edit) await this.write(edit, this.fetched.state.value.value);
  }

  private async write({ base, text }: Edit, expected: Version | undefined): Promise<void> {
    const value = {
      workdir: this.workspace.workdir,
      path: this.path,
      mode: "rewrite",
      content: encodeText({ ...base, text }),
      expectedContentHash: expected?.hash,
      expectedMtimeMs: expected?.mtimeMs,
      hasExpectedContentHash: expected !== undefined,
      hasExpectedMtimeMs: expected !== undefined,
    };
    try {
      const reply = await this.workspace.ask({ case: "fsWriteText", value }, "fsWriteTextResp");
      const saved = { ...base, text, hash: reply.contentHash, mtimeMs: reply.mtimeMs };
      const typedSince = unsavedEdits.value.get(this.key)?.text ?? text;
      this.fetched.replace(saved);
      this.keep(typedSince === text ? undefined : { base: saved, text: typedSince });
    } catch (error) {
      if (!String(error).includes("File changed since the last full Read")) throw error;
      throw new Error(t("Not saved: the file has changed on the agent's machine."));
    } finally {
      announce(this.workspace, this.path);
    }
  }

  private keep(edit: Edit | undefined): void {
    const edits = new Map(unsavedEdits.value);
    if (edit) edits.set(this.key, edit);
    else edits.delete(this.key);
    unsavedEdits.set(edits);
  }

  private async read(): Promise<Version> {
    const request = {
      case: "fsReadEditableText",
      value: { workdir: this.workspace.workdir, path: this.path },
    } as const;
    const { content, contentHash, mtimeMs } = await this.workspace.ask(request, "fsReadEditableTextResp");
    return { ...decodeText(content), hash: contentHash, mtimeMs };
  }
}
