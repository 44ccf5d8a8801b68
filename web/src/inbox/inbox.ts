import type { InboxEntry } from "../gen/patchbay/v2/inbox_pb";
import type { Link } from "../link/link";
import { askGateway, COMMAND_TIMEOUT_MS, onPush } from "../link/requests";
import { Refresher } from "../state/refresher";
import { type Stop, Store, stopAll } from "../state/store";

export interface InboxView {
  /** Undefined until the gateway has listed them. */
  entries?: InboxEntry[];
  /** False from the loss of a link until the next one has listed them again. */
  current: boolean;
}

export function hasEnded({ state }: InboxEntry): boolean {
  return state === "completed" || state === "failed" || state === "cancelled";
}

/** The runs of all agents, as the gateway lists them. */
export class Inbox {
  readonly view = new Store<InboxView>({ current: false });

  private readonly loader = new Refresher(() => this.load());
  /** Pushes since the listing under way was asked for; it may be older than they are. */
  private pushed: InboxEntry[] | undefined;
  private readonly reported = new WeakSet<InboxEntry>();

  constructor(private readonly link: Link) {}

  start(): Stop {
    return stopAll(
      onPush(this.link, "inboxEntry", (entry) => {
        this.pushed?.push(entry);
        const { entries } = this.view.value;
        if (entries) this.view.patch({ entries: withEntry(entries, entry) });
      }),
      this.link.status.subscribe(() => this.view.patch({ current: false })),
      // On a slow line the open conversation's replay should come first.
      this.link.whenLive(() => queueMicrotask(() => this.loader.demand())),
      () => this.loader.stop(),
    );
  }

  find(agentId: string, runId: string): InboxEntry | undefined {
    return this.view.value.entries?.find((entry) => entry.agentId === agentId && entry.runId === runId);
  }

  /** Tells the gateway that a person has this on screen, so that no device is notified of it. */
  see(entry: InboxEntry): void {
    if (!entry.unseenNews || this.reported.has(entry) || !this.link.scopes.value.has("write")) return;
    this.reported.add(entry);
    const value = { runId: entry.runId, news: entry.unseenNews };
    // If this is lost, the next link lists the entry as unseen again.
    this.link.request(entry.agentId, { case: "inboxSeen", value }).catch(() => undefined);
  }

  async withdraw({ agentId, runId }: InboxEntry): Promise<void> {
    await askGateway(this.link, agentId, { case: "chatWithdraw", value: { runId } }, "ack", COMMAND_TIMEOUT_MS);
  }

  private async load(): Promise<"done" | "retry"> {
    this.pushed = [];
    try {
      const { entries } = await askGateway(this.link, "", { case: "inboxWatch", value: {} }, "inboxListing");
      this.view.set({ entries: this.pushed.reduce(withEntry, entries), current: true });
      return "done";
    } catch {
      return this.link.live ? "retry" : "done";
    } finally {
      this.pushed = undefined;
    }
  }
}

function withEntry(entries: InboxEntry[], entry: InboxEntry): InboxEntry[] {
  const others = entries.filter(({ agentId, runId }) => agentId !== entry.agentId || runId !== entry.runId);
  return entry.state === "gone" ? others : [entry, ...others];
}
