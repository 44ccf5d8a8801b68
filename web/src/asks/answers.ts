import { t } from "../i18n/t";
import type { Inbox } from "../inbox/inbox";
import { describeError, isPassing } from "../link/errors";
import type { Link } from "../link/link";
import { askAgent, COMMAND_TIMEOUT_MS } from "../link/requests";
import { type Stop, Store } from "../state/store";

export interface Asking {
  agentId: string;
  conversationId: string;
  runId: string;
}

export interface Call extends Asking {
  callId: string;
}

export interface Answer {
  action: "tool_approval" | "tool_answer";
  request: unknown;
}

export interface Delivery {
  call: Call;
  answer: Answer;
  state: "sending" | "taken" | "refused";
  /** What holds it up, or why it was refused. */
  note: string;
}

const RETRY_MS = 1_000;
/** The call's card is gone long before this, unless the agent has asked again under the same id. */
const TAKEN_SHOWN_MS = 10_000;
const SETTLED = t("This is no longer waiting. It may have been answered on another device.");

export function answerKey({ agentId, runId, callId }: Call): string {
  return JSON.stringify([agentId, runId, callId]);
}

/**
 * Carries answers to their agents, across lost links and changes of page. An agent takes the first answer
 * to a call, so a repeat is harmless; and one is sent only while the gateway lists that call as open.
 */
export class Answers {
  readonly deliveries = new Store<ReadonlyMap<string, Delivery>>(new Map());

  constructor(
    private readonly link: Link,
    private readonly inbox: Inbox,
  ) {}

  start(): Stop {
    const stop = this.inbox.view.subscribe(({ current }) => {
      for (const { call } of this.deliveries.value.values()) if (current && !this.isOpen(call)) this.put(call);
    });
    return () => {
      stop();
      this.deliveries.set(new Map());
    };
  }

  async give(call: Call, answer: Answer): Promise<void> {
    const latest = (): Delivery | undefined => this.deliveries.value.get(answerKey(call));
    if (latest() && latest()?.state !== "refused") return;
    const report = (state: Delivery["state"], note = ""): void => {
      if (latest()?.answer === answer) this.put(call, { call, answer, state, note });
    };
    this.put(call, { call, answer, state: "sending", note: "" });
    for (let first = true; latest()?.answer === answer; first = false) {
      try {
        const { current } = this.inbox.view.value;
        if (current && !first && !this.isOpen(call)) return this.put(call);
        if (current || (first && this.link.live)) {
          await this.send(call, answer);
          setTimeout(() => latest()?.answer === answer && this.put(call), TAKEN_SHOWN_MS);
          return report("taken");
        }
        report("sending", t("It will be sent when the connection is back."));
      } catch (error) {
        if (!isPassing(error)) return report("refused", describeError(error));
        report("sending", describeError(error));
      }
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }

  private async send({ agentId, conversationId, runId, callId }: Call, { action, request }: Answer): Promise<void> {
    const value = { action, conversationId, runId, itemId: callId, requestJson: JSON.stringify(request) };
    const reply = await askAgent(this.link, agentId, { case: "chatQueue", value }, "chatQueueResp", COMMAND_TIMEOUT_MS);
    if (!reply.accepted) throw new Error(reply.errorCode === "not_found" ? SETTLED : reply.message || reply.errorCode);
  }

  private isOpen({ agentId, runId, callId }: Call): boolean {
    return this.inbox.find(agentId, runId)?.asks.some((ask) => ask.callId === callId) ?? false;
  }

  private put(call: Call, delivery?: Delivery): void {
    const all = new Map(this.deliveries.value);
    if (delivery) all.set(answerKey(call), delivery);
    else all.delete(answerKey(call));
    this.deliveries.set(all);
  }
}
