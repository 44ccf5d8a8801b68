import type { WorkspaceActivityEvent } from "../gen/patchbay/v2/workspace_pb";
import { isPassing } from "../link/errors";
import type { Link } from "../link/link";
import { askGateway, onPush, whenReachable } from "../link/requests";
import type { Fetched } from "../state/fetched";
import { Refresher } from "../state/refresher";
import { Signal, type Stop, stopAll } from "../state/store";

export interface Change {
  fs: boolean;
  git: boolean;
  /** Undefined if any path may have changed. */
  paths?: string[];
}

export const ANY_CHANGE: Change = { fs: true, git: true };

/** A copy of something in the workspace, and which changes make it stale. */
export interface Watched<T> {
  fetched: Fetched<T>;
  touchedBy(change: Change): boolean;
}

/** Tells of changes in a folder. Notices can be lost, so wherever one may have been it reports any change. */
export class Watch {
  readonly changes = new Signal<Change>();

  private readonly subscriber = new Refresher(() => this.subscribe());
  private revision: bigint | undefined;

  constructor(
    private readonly link: Link,
    private readonly agentId: string,
    private readonly workdir: string,
  ) {}

  start(): Stop {
    const { link, agentId, workdir } = this;
    return stopAll(
      onPush(link, "workspaceActivity", (event, from) => {
        if (from === agentId && event.workdir === workdir) this.receive(event);
      }),
      whenReachable(link, agentId, () => this.subscriber.demand()),
      () => this.subscriber.stop(),
      // If this fails the link is gone, and the subscription with it.
      () => void link.request(agentId, { case: "workspaceUnsubscribe", value: { workdir } }).catch(() => undefined),
    );
  }

  private async subscribe(): Promise<"done" | "retry"> {
    try {
      await askGateway(
        this.link,
        this.agentId,
        { case: "workspaceSubscribe", value: { workdir: this.workdir } },
        "ack",
      );
    } catch (error) {
      if (isPassing(error)) return this.link.live ? "retry" : "done";
    }
    this.revision = undefined;
    this.changes.emit(ANY_CHANGE);
    return "done";
  }

  private receive({ revision, fs, git, changedPaths, truncated }: WorkspaceActivityEvent): void {
    // A step back means that the agent has restarted; a jump, that a notice may have been dropped.
    const unbroken = this.revision === undefined || revision === this.revision + 1n;
    this.revision = revision;
    const paths = changedPaths.length > 0 ? changedPaths : undefined;
    this.changes.emit(unbroken && !truncated ? { fs, git, paths } : ANY_CHANGE);
  }
}
