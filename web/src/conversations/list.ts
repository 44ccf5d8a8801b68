import type { ConversationSummary, HistorySyncEvent } from "../gen/patchbay/v2/history_pb";
import { describeError, isPassing } from "../link/errors";
import type { Link } from "../link/link";
import { askAgent, onPush, whenReachable } from "../link/requests";
import { Refresher } from "../state/refresher";
import { Signal, type Stop, Store, stopAll } from "../state/store";
import type { MessageRef } from "../transcript/turn";

export interface Listing {
  /** Undefined until the agent has answered. */
  items?: ConversationSummary[];
  hasMore: boolean;
  problem: string;
}

const PAGE_SIZE = 80;
export const MAX_TITLE_LENGTH = 200;

/** One agent's conversations: pinned ones first, then the most recent. */
export class Conversations {
  readonly listing = new Store<Listing>({ hasMore: false, problem: "" });
  /** The id of each conversation that is deleted, from whichever device. */
  readonly deleted = new Signal<string>();

  private readonly loader = new Refresher(() => this.load());
  private pages = 1;
  /** Pushes since the load under way began; its reply may be older than they are. */
  private pushed: HistorySyncEvent[] | undefined;

  constructor(
    private readonly link: Link,
    private readonly agentId: string,
  ) {}

  start(): Stop {
    return stopAll(
      onPush(this.link, "historyEvent", (event, from) => from === this.agentId && this.receive(event)),
      whenReachable(this.link, this.agentId, () => this.loader.demand()),
      () => this.loader.stop(),
    );
  }

  loadMore(): void {
    this.pages++;
    this.loader.demand();
  }

  async rename(conversationId: string, title: string): Promise<void> {
    const request = { case: "historyRename", value: { conversationId, title } } as const;
    await askAgent(this.link, this.agentId, request, "historyRenameResp");
  }

  async pin(conversationId: string, isPinned: boolean): Promise<void> {
    const request = { case: "historyPin", value: { conversationId, isPinned } } as const;
    await askAgent(this.link, this.agentId, request, "historyPinResp");
  }

  /** Returns the id of the copy. */
  async branch(conversationId: string, baseMessageRef: MessageRef): Promise<string> {
    const request = { case: "historyBranch", value: { conversationId, baseMessageRef } } as const;
    return (await askAgent(this.link, this.agentId, request, "historyBranchResp")).conversation?.id ?? "";
  }

  async delete(conversationId: string): Promise<void> {
    await askAgent(this.link, this.agentId, { case: "historyDelete", value: { conversationId } }, "historyDeleteResp");
  }

  private receive(event: HistorySyncEvent): void {
    this.pushed?.push(event);
    const { items } = this.listing.value;
    if (items) this.listing.patch({ items: withChange(items, event) });
    if (event.kind === "delete") this.deleted.emit(event.conversationId);
  }

  private async load(): Promise<"done" | "retry"> {
    const found = new Map<string, ConversationSummary>();
    let hasMore = true;
    this.pushed = [];
    try {
      for (let page = 1; page <= this.pages && hasMore; page++) {
        const request = { case: "historyList", value: { page, pageSize: PAGE_SIZE } } as const;
        const reply = await askAgent(this.link, this.agentId, request, "historyListResp");
        for (const summary of reply.conversations) found.set(summary.id, summary);
        hasMore = page * PAGE_SIZE < reply.totalCount;
      }
      this.listing.set({ items: this.pushed.reduce(withChange, [...found.values()]), hasMore, problem: "" });
      return "done";
    } catch (error) {
      if (!this.link.live) return "done";
      this.listing.patch({ problem: describeError(error) });
      return isPassing(error) ? "retry" : "done";
    } finally {
      this.pushed = undefined;
    }
  }
}

function withChange(items: ConversationSummary[], event: HistorySyncEvent): ConversationSummary[] {
  const { kind, conversation } = event;
  if (kind === "delete") return items.filter((item) => item.id !== event.conversationId);
  if (kind !== "upsert" || !conversation) return items;
  return [conversation, ...items.filter((item) => item.id !== conversation.id)].sort(
    (a, b) => Number(b.isPinned) - Number(a.isPinned) || Number(b.pinnedAt - a.pinnedAt || b.updatedAt - a.updatedAt),
  );
}
