import { type Agent, isOwnAgent } from "../agents/directory";
import { t } from "../i18n/t";
import { describeError } from "../link/errors";
import { randomId } from "../state/id";
import { asObject, asString, parseJson } from "../state/json";
import { Limiter } from "../state/limiter";
import type { DeviceStorage } from "../state/storage";
import { Store } from "../state/store";
import { type Attachment, readAttachments } from "../uploads/attachment";
import type { Upload } from "../uploads/upload";

export const MAX_FILES = 9;
/** The most that the gateway passes on as one attachment. */
const MAX_FILE_BYTES = 60 * 1024 * 1024;
/** Patchbay's own agent skips a larger file, but only after all of it has arrived. */
const MAX_OWN_AGENT_FILE_BYTES = 32 * 1024 * 1024;
/** A longer text lasts only as long as the page, which leaves the browser's storage to the outbox. */
export const MAX_STORED_LENGTH = 64 * 1024;
/** A browser has six connections to a host, and the page needs some for itself. */
const MAX_PARALLEL_UPLOADS = 2;

export type DraftFile = { id: string; name: string } & (
  | { state: "uploading"; progress: number; source: File }
  | { state: "failed"; problem: string; source: File }
  | { state: "staged"; attachment: Attachment; source?: File }
);

export interface DraftContent {
  text: string;
  files: DraftFile[];
}

export function maxFileBytes(agent: Agent): number {
  return isOwnAgent(agent) ? MAX_OWN_AGENT_FILE_BYTES : MAX_FILE_BYTES;
}

export function stagedFiles({ files }: DraftContent): Attachment[] {
  return files.flatMap((file) => (file.state === "staged" ? [file.attachment] : []));
}

/** A message must not leave without a file that the user meant to go with it. */
export function isSendable({ text, files }: DraftContent): boolean {
  return (text.trim() !== "" || files.length > 0) && files.every((file) => file.state === "staged");
}

/** A half-written message. Its text and staged files survive a reload. */
export class Draft {
  readonly content = new Store<DraftContent>({ text: "", files: [] });
  /** True while the text is too long for storage, or storage has refused the draft. */
  readonly unsaved = new Store(false);

  /** What storage held when this tab last read or wrote it. */
  private stored = "";
  private readonly transfers = new Map<string, AbortController>();
  private readonly limiter = new Limiter(MAX_PARALLEL_UPLOADS);

  constructor(
    private readonly storage: DeviceStorage,
    private readonly upload: Upload,
    private readonly agentId: string,
    private key: string,
  ) {
    this.reload();
  }

  get empty(): boolean {
    return this.content.value.text === "" && this.content.value.files.length === 0;
  }

  /** Whether a reload would lose some of it. */
  get atRisk(): boolean {
    return this.unsaved.value || this.content.value.files.some((file) => file.state !== "staged");
  }

  /** Takes over what another tab has stored, but keeps whatever only this tab has. */
  reload(): void {
    const json = this.storage.get(this.key) ?? "";
    if (json === this.stored) return;
    this.stored = json;
    if (this.unsaved.value) return;
    const stored = asObject(parseJson(json));
    const { files } = this.content.value;
    const staged = readAttachments(stored.files).map(
      (attachment): DraftFile =>
        files.find((file) => file.state === "staged" && file.attachment.absolutePath === attachment.absolutePath) ?? {
          id: randomId(),
          name: attachment.fileName,
          state: "staged",
          attachment,
        },
    );
    const unstaged = files.filter((file) => file.state !== "staged");
    this.content.set({ text: asString(stored.text), files: [...staged, ...unstaged] });
  }

  write(text: string): void {
    this.change({ text });
  }

  clear(): void {
    this.change({ text: "", files: [] });
  }

  /** Starts uploading. Throws, with a message for the user, if the files are too many. */
  attach(sources: File[], workdir: string, maxBytes = MAX_FILE_BYTES): void {
    if (this.content.value.files.length + sources.length > MAX_FILES) {
      throw new Error(t("A message can carry {count} files at most.", { count: MAX_FILES }));
    }
    for (const source of sources) {
      const file: DraftFile = { id: randomId(), name: source.name, state: "uploading", progress: 0, source };
      this.change({ files: [...this.content.value.files, file] });
      void this.transfer(file.id, source, workdir, maxBytes);
    }
  }

  retry(id: string, workdir: string, maxBytes = MAX_FILE_BYTES): void {
    const file = this.content.value.files.find((candidate) => candidate.id === id);
    if (file?.state === "failed") void this.transfer(id, file.source, workdir, maxBytes);
  }

  detach(id: string): void {
    this.transfers.get(id)?.abort();
    this.change({ files: this.content.value.files.filter((file) => file.id !== id) });
  }

  moveTo(key: string): void {
    this.storage.remove(this.key);
    this.key = key;
    this.stored = this.storage.get(key) ?? "";
    this.change({});
  }

  private async transfer(id: string, source: File, workdir: string, maxBytes: number): Promise<void> {
    const known = { id, name: source.name, source };
    const update = (next: DraftFile): void =>
      this.change({ files: this.content.value.files.map((file) => (file.id === id ? next : file)) });
    const onProgress = (progress: number): void => update({ ...known, state: "uploading", progress });
    const owner = new AbortController();
    this.transfers.set(id, owner);
    onProgress(0);
    try {
      if (source.size > maxBytes) throw new Error(t("It is over {size} MiB.", { size: maxBytes / 1024 / 1024 }));
      const attachment = await this.limiter.run(() => {
        owner.signal.throwIfAborted();
        return this.upload({ agentId: this.agentId, workdir, file: source, signal: owner.signal, onProgress });
      });
      update({ ...known, state: "staged", attachment });
    } catch (error) {
      update({ ...known, state: "failed", problem: describeError(error) });
    } finally {
      this.transfers.delete(id);
    }
  }

  private change(change: Partial<DraftContent>): void {
    this.content.patch(change);
    const { text } = this.content.value;
    const tooLong = text.length > MAX_STORED_LENGTH;
    const kept = { text: tooLong ? "" : text, files: stagedFiles(this.content.value) };
    const saved = this.save(kept.text || kept.files.length > 0 ? JSON.stringify(kept) : "");
    this.unsaved.set(tooLong || !saved);
  }

  private save(json: string): boolean {
    // An upload's progress must not write old text over what another tab has just typed.
    if (json === this.stored) return true;
    if (!json) this.storage.remove(this.key);
    else if (!this.storage.set(this.key, json)) return false;
    this.stored = json;
    return true;
  }
}

/** The drafts of a page, by agent and conversation, so that looking at another one loses nothing. */
export class Drafts {
  private readonly drafts = new Map<string, Draft>();

  constructor(
    private readonly storage: DeviceStorage,
    private readonly upload: Upload,
  ) {}

  of(agentId: string, conversationId: string): Draft {
    const key = storageKey(agentId, conversationId);
    const draft = this.drafts.get(key) ?? new Draft(this.storage, this.upload, agentId, key);
    this.drafts.set(key, draft);
    return draft;
  }

  get atRisk(): boolean {
    return [...this.drafts.values()].some((draft) => draft.atRisk);
  }

  /** Reads storage again; call it when another tab has written. */
  reload(): void {
    for (const draft of this.drafts.values()) draft.reload();
  }

  /** Moves what was written while a new conversation had no id yet into that conversation. */
  carry(agentId: string, conversationId: string): void {
    const draft = this.of(agentId, "");
    if (draft.empty) return;
    const key = storageKey(agentId, conversationId);
    this.drafts.delete(storageKey(agentId, ""));
    this.drafts.set(key, draft);
    draft.moveTo(key);
  }
}

function storageKey(agentId: string, conversationId: string): string {
  return `draft:${agentId}/${conversationId}`;
}
