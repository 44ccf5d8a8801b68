import type { Link } from "../link/link";
import { type AgentAnswer, type AgentReply, type AgentRequest, askAgent } from "../link/requests";
import { Limiter } from "../state/limiter";
import type { DeviceStorage } from "../state/storage";
import type { Signal, Stop } from "../state/store";
import { type Change, Watch } from "./watch";

/** The gateway allows a link 16 requests at once, and chat needs its share. */
const MAX_PARALLEL_REQUESTS = 6;

/** One folder of one agent: what the panels ask about, and hear from. */
export class Workspace {
  readonly changes: Signal<Change>;

  private readonly watch: Watch;
  private readonly limiter = new Limiter(MAX_PARALLEL_REQUESTS);

  constructor(
    readonly link: Link,
    readonly agentId: string,
    readonly workdir: string,
    readonly storage: DeviceStorage,
  ) {
    this.watch = new Watch(link, agentId, workdir);
    this.changes = this.watch.changes;
  }

  start(): Stop {
    return this.watch.start();
  }

  ask<Case extends AgentReply["case"]>(
    request: AgentRequest,
    want: Case,
    timeoutMs?: number,
  ): Promise<AgentAnswer<Case>> {
    return this.limiter.run(() => askAgent(this.link, this.agentId, request, want, timeoutMs));
  }
}
