import type { ChatStreamEvent } from "../gen/patchbay/v2/chat_pb";
import type { ConversationSummary } from "../gen/patchbay/v2/history_pb";
import { describeError, isPassing, RequestError } from "../link/errors";
import type { ClientPayload, Link } from "../link/link";
import { askAgent, askGateway, COMMAND_TIMEOUT_MS, onPush, whenReachable } from "../link/requests";
import { Refresher } from "../state/refresher";
import { type Stop, Store, stopAll } from "../state/store";
import { type History, readHistory } from "./history";
import { CAN_UNPACK, unpack } from "./packed";
import { apply, currentRun, EMPTY_STREAM, readEvent, resume, type Stream, startsOver } from "./stream";
import { isActive } from "./turn";

export interface Transcript {
  stream: Stream;
  history?: History;
  summary?: ConversationSummary;
  /** Why the stream or the history could not be read. */
  problem: string;
}

const HISTORY_PAGE_MESSAGES = 200;
const MIN_HISTORY_MESSAGES = 3;

/** Keeps one conversation's transcript current across lost links, resets and restarts. */
export class Follower {
  readonly transcript = new Store<Transcript>({ stream: EMPTY_STREAM, problem: "" });
  /** Set once the link has proved too slow for the history that was asked for. */
  slow = false;

  private readonly subscription = new Refresher(() => this.subscribe());
  private readonly history = new Refresher(() => this.fetchHistory());
  private state: "stopped" | "subscribing" | "following" = "stopped";
  /** The highest seq pushed while a subscribe was under way. */
  private pushedSeq = 0;
  /** The events that have followed a reply which is still being unpacked. */
  private early: ChatStreamEvent[] | undefined;
  /** Rises when the cursor is voided, so that a seq from before is not compared with one from after. */
  private generation = 0;
  private maxMessages = HISTORY_PAGE_MESSAGES;
  /** The `maxMessages` of the last request that was answered. */
  private loadedMessages = Infinity;

  constructor(
    private readonly link: Link,
    readonly agentId: string,
    readonly conversationId: string,
    private readonly options = { withHistory: true },
  ) {}

  start(): Stop {
    const { link, agentId, conversationId } = this;
    const isMine = (push: { conversationId: string }, from: string): boolean =>
      push.conversationId === conversationId && (from === "" || from === agentId);
    this.state = "subscribing";
    return stopAll(
      onPush(link, "chatEvent", (event, from) => isMine(event, from) && this.receive(event)),
      onPush(link, "chatSubscriptionReset", (reset, from) => isMine(reset, from) && this.resubscribe()),
      onPush(link, "historyEvent", (event, from) => isMine(event, from) && this.noteSaved(event.conversation)),
      link.opening.subscribe((sendAhead) => sendAhead(agentId, this.subscribeRequest())),
      link.whenLive(() => this.resubscribe()),
      whenReachable(link, agentId, () => this.state === "following" && this.history.demand()),
      () => {
        this.state = "stopped";
        this.subscription.stop();
        this.history.stop();
        // Failing is harmless: the subscription ends with the link.
        link.request(agentId, { case: "chatUnsubscribe", value: { conversationId } }).catch(() => undefined);
      },
    );
  }

  loadEarlier(): void {
    this.maxMessages += Math.min(this.maxMessages, HISTORY_PAGE_MESSAGES);
    this.history.demand();
  }

  async stopRun(): Promise<void> {
    // Naming the run keeps a late tap from stopping the next one.
    const cancel = { conversationId: this.conversationId, runId: currentRun(this.transcript.value.stream)?.runId };
    const command = { case: "chatCommand", value: { type: "chat.cancel", cancel } } as const;
    await askGateway(this.link, this.agentId, command, "chatCancelled", COMMAND_TIMEOUT_MS);
  }

  /** History can grow without a run, when the agent takes in what was said at the desk. */
  private noteSaved(saved: ConversationSummary | undefined): void {
    const { summary, stream } = this.transcript.value;
    const grown = summary && saved && saved.messageCount !== summary.messageCount;
    if (grown && !currentRun(stream) && this.state === "following") this.history.demand();
  }

  private resubscribe(): void {
    this.state = "subscribing";
    this.subscription.demand();
  }

  private receive(push: ChatStreamEvent): void {
    const seq = Number(push.seq);
    const before = this.transcript.value.stream;
    if (this.early) {
      this.early.push(push);
    } else if (this.state !== "following") {
      this.pushedSeq = Math.max(this.pushedSeq, seq);
    } else if (seq > before.seq + 1) {
      this.resubscribe();
    } else {
      const event = readEvent(push.payloadJson);
      const stream = apply(before, { ...event, seq });
      if (stream === before) return;
      this.transcript.patch({ stream });
      if (stream.runs.some((run) => run.seq === seq && !isActive(run))) this.history.demand();
    }
  }

  private subscribeRequest(): ClientPayload {
    const { epoch, seq } = this.transcript.value.stream;
    const cursor = { conversationId: this.conversationId, streamEpoch: epoch, afterSeq: BigInt(seq) };
    return { case: "chatSubscribe", value: { ...cursor, acceptPacked: CAN_UNPACK } };
  }

  private async subscribe(): Promise<"done" | "retry"> {
    this.state = "subscribing";
    this.pushedSeq = 0;
    try {
      let reply = await askGateway(this.link, this.agentId, this.subscribeRequest(), "chatSubscribed");
      const early: ChatStreamEvent[] = [];
      if (reply.packed.length > 0) {
        this.early = early;
        reply = await unpack(reply.packed).finally(() => {
          this.early = undefined;
        });
      }
      if (this.stopped) return "done";
      let { stream, history } = this.transcript.value;
      if (startsOver(stream, reply)) {
        this.generation++;
        history &&= { ...history, asOfSeq: -1 };
      }
      stream = resume(stream, reply);
      this.transcript.patch({ stream, history });
      this.history.demand();
      // Events that overtook the reply were not kept; asking again from the new cursor brings them.
      if (this.pushedSeq > stream.seq) this.resubscribe();
      else this.state = "following";
      for (const push of early) this.receive(push);
      return "done";
    } catch (error) {
      if (!this.link.live) return "done";
      this.transcript.patch({ problem: describeError(error) });
      return "retry";
    }
  }

  private async fetchHistory(): Promise<"done" | "retry"> {
    if (!this.options.withHistory) return "done";
    const { generation, conversationId, maxMessages } = this;
    const asOfSeq = this.transcript.value.stream.seq;
    const askedAt = Date.now();
    try {
      const request = { case: "historyGet", value: { conversationId, maxMessages } } as const;
      const reply = await askAgent(this.link, this.agentId, request, "historyGetResp");
      this.loadedMessages = maxMessages;
      if (generation !== this.generation) return "done";
      const turns = readHistory(reply.messagesJson, this.transcript.value.history?.turns);
      const history = { turns, hasEarlier: reply.hasMore, asOfSeq };
      this.transcript.patch({ history, summary: reply.conversation, problem: "" });
      return "done";
    } catch (error) {
      // A long frame holds up heartbeats and replies, so the link may be given up before the request times out.
      const unanswered = error instanceof RequestError && error.source === "unanswered";
      if (unanswered && Date.now() - askedAt >= COMMAND_TIMEOUT_MS) this.askForFewerThan(maxMessages);
      if (!this.link.live) return "done";
      this.transcript.patch({ problem: describeError(error) });
      return isPassing(error) ? "retry" : "done";
    }
  }

  /** History comes as one frame, so what was too much for the link once would be so again. */
  private askForFewerThan(failed: number): void {
    const quarter = Math.max(MIN_HISTORY_MESSAGES, Math.floor(failed / 4));
    this.maxMessages = this.loadedMessages < failed ? this.loadedMessages : quarter;
    this.slow = true;
  }

  private get stopped(): boolean {
    return this.state === "stopped";
  }
}
