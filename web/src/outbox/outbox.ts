import type { ChatCommandUpdate } from "../gen/patchbay/v2/chat_pb";
import { t } from "../i18n/t";
import { describeError, isPassing } from "../link/errors";
import type { Link } from "../link/link";
import { askGateway, COMMAND_TIMEOUT_MS, onPush } from "../link/requests";
import { randomId } from "../state/id";
import { Refresher } from "../state/refresher";
import type { DeviceStorage } from "../state/storage";
import { type Stop, Store, stopAll } from "../state/store";
import { type Draft, type Prompt, readPrompt, toCommand } from "./prompt";

/** Browsers give a site about 5 MB of storage; one prompt must not take most of it. */
export const MAX_PROMPT_BYTES = 512 * 1024;
export const MAX_UNSENT_PROMPTS = 50;
/** The gateway forgets a request id after 24 hours; a repeat after that could run twice. */
export const MAX_REPEAT_AGE_MS = 23 * 3_600_000;

const KEY_PREFIX = "prompt:";

/**
 * Holds each prompt from before it is sent until the machine has it. Storage is the truth, with one
 * key for each prompt, so tabs share the outbox without overwriting each other.
 */
export class Outbox {
  /** Oldest first. */
  readonly prompts = new Store<Prompt[]>([]);

  private readonly sender = new Refresher(() => this.sendAll());

  constructor(
    private readonly link: Link,
    private readonly storage: DeviceStorage,
  ) {
    this.reload();
  }

  start(): Stop {
    return stopAll(
      onPush(this.link, "chatCommandUpdate", (update) => this.receive(update)),
      onPush(this.link, "status", (status) => status.online && this.sender.demand()),
      this.link.whenLive(() => this.sender.demand()),
      () => this.sender.stop(),
    );
  }

  /** Saves a prompt and starts sending it. Throws, with a message for the user, if it cannot be saved. */
  add(draft: Draft): Prompt {
    checkSize(draft.text);
    this.reload();
    if (this.prompts.value.filter((prompt) => prompt.stage !== "gateway").length >= MAX_UNSENT_PROMPTS) {
      throw new Error(
        t("{count} messages are already waiting on this device. Discard some first.", { count: MAX_UNSENT_PROMPTS }),
      );
    }
    const id = randomId();
    const prompt: Prompt = { ...draft, id, requestId: id, createdAt: this.now(), stage: "device", runId: "", note: "" };
    this.enqueue(prompt);
    return prompt;
  }

  /** Sends a refused prompt again, under a new request id: the old one would only bring back the old failure. */
  retry(id: string, change: Pick<Draft, "text" | "model">): void {
    checkSize(change.text);
    const prompt = this.find(id);
    if (prompt?.stage !== "refused") return;
    this.enqueue({
      ...prompt,
      ...change,
      requestId: randomId(),
      createdAt: this.now(),
      stage: "device",
      runId: "",
      note: "",
    });
  }

  refuse(prompt: Prompt, note: string): void {
    this.change(prompt, { stage: "refused", note, waiting: false });
  }

  remove(id: string): void {
    this.storage.remove(KEY_PREFIX + id);
    this.reload();
  }

  /** Reads storage again; call it when another tab has written. */
  reload(): void {
    const keys = this.storage.keys().filter((key) => key.startsWith(KEY_PREFIX));
    const prompts = keys.flatMap((key) => readPrompt(this.storage.get(key) ?? "") ?? []);
    prompts.sort((a, b) => a.createdAt - b.createdAt);
    if (JSON.stringify(prompts) !== JSON.stringify(this.prompts.value)) this.prompts.set(prompts);
  }

  private enqueue(prompt: Prompt): void {
    if (!this.save(prompt)) throw new Error(t("The message was not sent, because this browser's storage is full."));
    this.sender.demand();
  }

  private async sendAll(): Promise<"done" | "retry"> {
    // A prompt that must wait holds back the later ones for its agent, which keeps their order.
    const waiting = new Map<string, string>();
    for (const { id } of this.prompts.value) {
      const prompt = this.find(id);
      if (!prompt || prompt.stage === "refused" || prompt.waiting || !this.link.live) continue;
      const note = waiting.get(prompt.agentId);
      if (Date.now() - prompt.createdAt > MAX_REPEAT_AGE_MS) this.expire(prompt);
      else if (note !== undefined && prompt.stage === "device") this.change(prompt, { note });
      else if (needsSending(prompt)) await this.send(prompt, waiting);
    }
    return this.link.live && this.prompts.value.some(needsSending) ? "retry" : "done";
  }

  private async send(prompt: Prompt, waiting: Map<string, string>): Promise<void> {
    try {
      const reply = await askGateway(this.link, prompt.agentId, toCommand(prompt), "chatAccepted", COMMAND_TIMEOUT_MS);
      // An update, or another tab, may have moved the prompt on meanwhile.
      const latest = this.find(prompt.id);
      if (!latest || latest.stage === "refused") return;
      const conversationId = reply.conversationId || latest.conversationId;
      this.change(prompt, { stage: "gateway", runId: reply.runId, conversationId, note: "" });
    } catch (error) {
      if (!isPassing(error)) return this.refuse(prompt, describeError(error));
      waiting.set(prompt.agentId, describeError(error));
      if (this.find(prompt.id)?.stage === "device") this.change(prompt, { note: describeError(error) });
    }
  }

  private receive(update: ChatCommandUpdate): void {
    const { runId, clientRequestId, phase } = update;
    const prompt = this.prompts.value.find((p) => p.requestId === clientRequestId || (runId && p.runId === runId));
    if (!prompt) return;
    if (update.errorCode === "prompt_withdrawn") {
      this.remove(prompt.id);
    } else if (phase === "failed") {
      this.refuse(prompt, update.message || update.errorCode || t("The agent did not take the message."));
    } else if (update.conversationId && prompt.stage !== "refused") {
      this.change(prompt, { stage: "gateway", runId, conversationId: update.conversationId, note: "" });
    }
  }

  private expire(prompt: Prompt): void {
    if (needsSending(prompt))
      this.refuse(prompt, t("Unconfirmed for a day. Check that it did not run before you retry."));
    else this.remove(prompt.id);
  }

  /** Changes a prompt, unless it has been removed or retried since it was read. */
  change(prompt: Prompt, change: Partial<Prompt>): void {
    const latest = this.find(prompt.id);
    if (latest?.requestId === prompt.requestId) this.save({ ...latest, ...change });
  }

  private find(id: string): Prompt | undefined {
    return readPrompt(this.storage.get(KEY_PREFIX + id) ?? "");
  }

  private save(prompt: Prompt): boolean {
    const saved = this.storage.set(KEY_PREFIX + prompt.id, JSON.stringify(prompt));
    this.reload();
    return saved;
  }

  /** The time, but always after the latest prompt's, since it also sets their order. */
  private now(): number {
    return Math.max(Date.now(), (this.prompts.value.at(-1)?.createdAt ?? 0) + 1);
  }
}

/** A committed prompt that starts a conversation is repeated until a reply names that conversation. */
function needsSending(prompt: Prompt): boolean {
  return prompt.stage === "device" || (prompt.stage === "gateway" && !prompt.conversationId && !prompt.waiting);
}

function checkSize(text: string): void {
  if (new TextEncoder().encode(text).length <= MAX_PROMPT_BYTES) return;
  throw new Error(
    t("This message is over {size} KiB. Shorten it, or refer to a file instead.", { size: MAX_PROMPT_BYTES / 1024 }),
  );
}
