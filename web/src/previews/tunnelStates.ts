import type { TunnelStateSnapshot } from "../gen/patchbay/v2/tunnels_pb";
import type { Link } from "../link/link";
import { onPush } from "../link/requests";
import { type Stop, Store, stopAll } from "../state/store";

/** Each agent's tunnels. They cannot be asked for, so the page listens from its first hello on. */
export class TunnelStates {
  readonly byAgent = new Store<ReadonlyMap<string, TunnelStateSnapshot>>(new Map());

  /** A restarted gateway counts from 1 again, so revisions compare only within one link. */
  private readonly revisions = new Map<string, bigint>();

  constructor(private readonly link: Link) {}

  start(): Stop {
    return stopAll(
      this.link.whenLive(() => this.revisions.clear()),
      onPush(this.link, "tunnelState", (state, agentId) => {
        if (state.revision < (this.revisions.get(agentId) ?? 0n)) return;
        this.revisions.set(agentId, state.revision);
        this.byAgent.set(new Map(this.byAgent.value).set(agentId, state));
      }),
    );
  }
}
