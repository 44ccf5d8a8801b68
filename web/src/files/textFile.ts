import { t } from "../i18n/t";
import { isPassing } from "../link/errors";
import { Fetched } from "../state/fetched";
import type { Change, Watched } from "../workspace/watch";
import type { Workspace } from "../workspace/workspace";
import { type Edit, editKey, keepEdit, unsavedEdits, type Version } from "./edits";
import { announce, touchesFile } from "./files";
import { decodeText, encodeText } from "./text";

/** One text file: what is on disk, and what the user has made of it. */
export class TextFile implements Watched<Version> {
  readonly fetched = new Fetched(() => this.read());
  readonly key: string;
  /** The agent has refused the last read, as it does when the file is gone. */
  refused = false;

  private saving = false;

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
    this.keep({ base, text });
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
    this.saving = true;
    let saved: Version | undefined;
    try {
      const reply = await this.workspace.ask({ case: "fsWriteText", value }, "fsWriteTextResp");
      saved = { ...base, text, hash: reply.contentHash, mtimeMs: reply.mtimeMs };
      this.fetched.replace(saved);
    } catch (error) {
      if (!String(error).includes("File changed since the last full Read")) throw error;
      throw new Error(t("Not saved: the file has changed on the agent's machine."));
    } finally {
      this.saving = false;
      const latest = unsavedEdits.value.get(this.key);
      this.keep(latest && { base: saved ?? latest.base, text: latest.text });
      announce(this.workspace, this.path);
    }
  }

  /** During a save, going back to the old text is an edit too. */
  private keep(edit: Edit | undefined): void {
    keepEdit(this.workspace, this.path, edit && (this.saving || edit.text !== edit.base.text) ? edit : undefined);
  }

  private async read(): Promise<Version> {
    const request = {
      case: "fsReadEditableText",
      value: { workdir: this.workspace.workdir, path: this.path },
    } as const;
    try {
      const { content, contentHash, mtimeMs } = await this.workspace.ask(request, "fsReadEditableTextResp");
      const onDisk = { ...decodeText(content), hash: contentHash, mtimeMs };
      // A save whose reply was lost has landed.
      if (!this.saving && unsavedEdits.value.get(this.key)?.text === onDisk.text) this.keep(undefined);
      return onDisk;
    } catch (error) {
      this.refused = !isPassing(error);
      throw error;
    }
  }
}
