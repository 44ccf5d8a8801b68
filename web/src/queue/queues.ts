import type { MessageInitShape } from "@bufbuild/protobuf";
import type { ChatQueueRequestSchema, ChatQueueResponse } from "../gen/patchbay/v2/chat_pb";
import { t } from "../i18n/t";
import { RequestError } from "../link/errors";
import type { Link } from "../link/link";
import { askAgent, COMMAND_TIMEOUT_MS, onPush, whenReachable } from "../link/requests";
import { asObject, asObjects, asString, parseJson } from "../state/json";
import { type Stop, Store, stopAll } from "../state/store";

export interface QueueItem {
  id: string;
  preview: string;
}

export interface QueueEdit {
  itemId: string;
  text: string;
  uploadedFilesJson: string;
}

type QueueAction = MessageInitShape<typeof ChatQueueRequestSchema>;

const NO_ITEMS: QueueItem[] = [];
/** The gateway's copy comes once, so later pushes are the agent's own. */
const MAX_ASKS = 2;
/** Patchbay's agent puts a prompt back five minutes after the last `edit_begin`. */
const RENEW_EDIT_MS = 60_000;

/** The prompts that wait on each agent for their turn. */
export class Queues {
  readonly items = new Store<ReadonlyMap<string, QueueItem[]>>(new Map());

  constructor(private readonly link: Link) {}

  start(): Stop {
    return stopAll(
      // The gateway pushes every queue that it knows after each hello.
      this.link.whenLive(() => this.items.set(new Map())),
      onPush(this.link, "chatQueueEvent", (event, agentId) =>
        this.take(agentId, event.conversationId, event.snapshotJson),
      ),
    );
  }

  of(agentId: string, conversationId: string): QueueItem[] {
    return this.items.value.get(`${agentId}/${conversationId}`) ?? NO_ITEMS;
  }

  /** Asks the agent itself: after it restarts, the gateway may remember a queue that is gone. */
  async refresh(agentId: string, conversationId: string): Promise<void> {
    const request = { case: "chatQueue", value: { action: "get", conversationId } } as const;
    // A push that overtakes the reply may be newer than it, or the gateway's stale copy.
    for (let asked = 0; asked < MAX_ASKS; asked++) {
      const before = this.of(agentId, conversationId);
      const reply = await askAgent(this.link, agentId, request, "chatQueueResp").catch(() => undefined);
      if (!reply?.accepted) return;
      if (this.of(agentId, conversationId) === before) return this.take(agentId, conversationId, reply.snapshotJson);
    }
  }

  remove(agentId: string, conversationId: string, itemId: string): Promise<void> {
    return this.act(agentId, { action: "remove", conversationId, itemId });
  }

  runNow(agentId: string, conversationId: string, itemId: string): Promise<void> {
    return this.act(agentId, { action: "run_now", conversationId, itemId });
  }

  /** Takes a prompt out of the queue, so that it does not start half edited, and returns all of it. */
  async beginEdit(agentId: string, conversationId: string, itemId: string): Promise<QueueEdit> {
    const { itemJson } = await this.ask(agentId, { action: "edit_begin", conversationId, itemId });
    const item = asObject(parseJson(itemJson));
    const text = asString(asObject(parseJson(asString(item.draftJson))).text);
    return { itemId, text, uploadedFilesJson: asString(item.uploadedFilesJson) };
  }

  /** Keeps it out until this is stopped. After a long time without a link it may be gone all the same. */
  holdEdit(agentId: string, conversationId: string, itemId: string, onGone: () => void): Stop {
    const renew = (): void => {
      const request = { case: "chatQueue", value: { action: "edit_begin", conversationId, itemId } } as const;
      askAgent(this.link, agentId, request, "chatQueueResp").then(
        ({ errorCode }) => errorCode === "not_found" && onGone(),
        () => undefined, // The next minute or link tries again.
      );
    };
    const timer = setInterval(renew, RENEW_EDIT_MS);
    return stopAll(whenReachable(this.link, agentId, renew), () => clearInterval(timer));
  }

  /** Puts it back, with a new text or unchanged. */
  endEdit(
    agentId: string,
    conversationId: string,
    { itemId, uploadedFilesJson }: QueueEdit,
    text?: string,
  ): Promise<void> {
    if (text === undefined) return this.act(agentId, { action: "edit_cancel", conversationId, itemId });
    const lists = { largePastes: [], skillMentions: [], commitMentions: [], gitFileMentions: [], codeMentions: [] };
    const draft = { segments: [{ type: "text", text }], text, textWithoutLargePastes: text, isEmpty: false, ...lists };
    return this.act(agentId, {
      action: "edit_commit",
      conversationId,
      itemId,
      uploadedFilesJson,
      draftJson: JSON.stringify(draft),
    });
  }

  private async act(agentId: string, value: QueueAction): Promise<void> {
    await this.ask(agentId, value);
  }

  private async ask(agentId: string, value: QueueAction): Promise<ChatQueueResponse> {
    const reply = await askAgent(this.link, agentId, { case: "chatQueue", value }, "chatQueueResp", COMMAND_TIMEOUT_MS);
    if (reply.accepted) return reply;
    const settled = reply.errorCode === "not_found";
    throw new RequestError("agent", settled ? t("This is no longer waiting.") : reply.message || reply.errorCode);
  }

  private take(agentId: string, conversationId: string, snapshotJson: string): void {
    const items = asObjects(asObject(parseJson(snapshotJson)).items).map((item) => ({
      id: asString(item.id),
      preview: asString(item.previewText),
    }));
    const all = new Map(this.items.value);
    if (items.length > 0) all.set(`${agentId}/${conversationId}`, items);
    else all.delete(`${agentId}/${conversationId}`);
    this.items.set(all);
  }
}
