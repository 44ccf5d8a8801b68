import type { StatusEvent } from "../gen/patchbay/v2/link_pb";
import { t } from "../i18n/t";
import type { Link } from "../link/link";
import { askGateway, onPush } from "../link/requests";
import { Refresher } from "../state/refresher";
import { type Stop, Store, stopAll } from "../state/store";

export interface Agent {
  id: string;
  name: string;
  online: boolean;
  /** Patchbay's own additions to the protocol that it serves. */
  capabilities?: string[];
}

export function serves(agent: Agent, addition: "SEARCH" | "ENGINES"): boolean {
  return agent.capabilities?.includes(`PATCHBAY_${addition}_V1`) ?? false;
}

/** Whether it is Patchbay's own agent, whose limits the page knows. */
export function isOwnAgent(agent: Agent): boolean {
  return Boolean(agent.capabilities?.length);
}

/** The agents that the gateway knows, and which of their conversations have a run. */
export class Directory {
  /** Undefined until the gateway has listed them. */
  readonly agents = new Store<Agent[] | undefined>(undefined);
  /** The state of each current run, by conversation id: queued, running or cancelling. */
  readonly activity = new Store<ReadonlyMap<string, string>>(new Map());

  private readonly listing = new Refresher(() => this.list());

  constructor(private readonly link: Link) {}

  start(): Stop {
    return stopAll(
      this.link.whenLive(() => {
        // The gateway pushes every current run after each hello.
        this.activity.set(new Map());
        this.listing.demand();
      }),
      onPush(this.link, "status", (status) => {
        // Only the list has names and shows deletions, so a change of presence is read from there.
        const known = this.agents.value?.find((agent) => agent.id === status.agentId);
        if (!status.online || !known?.online) this.listing.demand();
      }),
      onPush(this.link, "chatActivity", ({ conversationId, running, state }) => {
        const activity = new Map(this.activity.value);
        if (running) activity.set(conversationId, state);
        else activity.delete(conversationId);
        this.activity.set(activity);
      }),
      () => this.listing.stop(),
    );
  }

  /** Reads the list again, after a change of which the gateway pushes nothing. */
  refresh(): void {
    this.listing.demand();
  }

  private async list(): Promise<"done" | "retry"> {
    try {
      const { agents } = await askGateway(this.link, "", { case: "agentList", value: {} }, "agentList");
      this.agents.set(agents.map(toAgent));
      return "done";
    } catch {
      return this.link.live ? "retry" : "done";
    }
  }
}

function toAgent({ agentId, name, online, agentCapabilities: capabilities }: StatusEvent): Agent {
  const uuid = /^agent-([0-9a-f]{8})-/.exec(agentId);
  return { id: agentId, name: name || (uuid ? t("Agent {id}", { id: uuid[1] ?? "" }) : agentId), online, capabilities };
}

/** The agent to open when the address names none: the remembered one, unless only another is online. */
export function pickAgent(agents: Agent[], rememberedId: string | undefined): Agent | undefined {
  const remembered = agents.find((agent) => agent.id === rememberedId);
  return remembered?.online ? remembered : (agents.find((agent) => agent.online) ?? remembered ?? agents[0]);
}
