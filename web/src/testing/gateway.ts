import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { vi } from "vitest";
import type { AgentEnvelopeSchema, GatewayEnvelope } from "../gen/patchbay/v2/envelopes_pb";
import { type WebClientFrame, WebClientFrameSchema, WebServerFrameSchema } from "../gen/patchbay/v2/frames_pb";
import { Link } from "../link/link";
import type { Dial, SocketEvents } from "../link/socket";

type AgentPayload = MessageInitShape<typeof AgentEnvelopeSchema>["payload"];
type ServerPayload = MessageInitShape<typeof WebServerFrameSchema>["payload"];

/** The far end of a link, played by the test. It needs fake timers. */
export class ScriptedGateway {
  readonly link = new Link((events) => this.dial(events), "secret");
  dials = 0;
  /** What each socket reports as not yet taken by the network. */
  unsentBytes = 0;
  /** Those that the page has not closed, oldest first. */
  sockets: SocketEvents[] = [];
  private events: SocketEvents | undefined;
  private readonly senders = new WeakMap<WebClientFrame, SocketEvents>();
  private inbox: WebClientFrame[] = [];

  private readonly dial: Dial = (events) => {
    this.dials++;
    this.events = events;
    this.inbox = [];
    this.sockets.push(events);
    return {
      send: (bytes) => {
        const frame = fromBinary(WebClientFrameSchema, bytes);
        this.inbox.push(frame);
        this.senders.set(frame, events);
      },
      unsent: () => this.unsentBytes,
      close: () => {
        this.sockets = this.sockets.filter((open) => open !== events);
        this.events = this.sockets.at(-1);
      },
    };
  };

  /** Completes the handshake of the socket that was dialled last. */
  async greet(
    hello: { ok?: boolean; message?: string; capabilities?: string[]; scopes?: string[] } = {},
  ): Promise<WebClientFrame> {
    this.events?.opened();
    const frame = this.take("hello");
    await this.reply(frame, { case: "hello", value: { ok: true, heartbeatPeriodSeconds: 15, ...hello } });
    return frame;
  }

  async close(code = 1006, reason = ""): Promise<void> {
    this.events?.closed(code, reason);
    await vi.advanceTimersByTimeAsync(0);
  }

  /** Drops the link and accepts the next one. */
  async reconnect(): Promise<void> {
    await this.close();
    await vi.advanceTimersByTimeAsync(5000);
    await this.greet();
  }

  has(arm: string): boolean {
    return this.inbox.some((frame) => frame.payload.case === arm);
  }

  /** The oldest frame of that arm which has not been taken yet. */
  take(arm: string): WebClientFrame {
    const index = this.inbox.findIndex((frame) => frame.payload.case === arm);
    const [frame] = index < 0 ? [] : this.inbox.splice(index, 1);
    if (!frame) throw new Error(`the page sent no ${arm}`);
    return frame;
  }

  reply(request: WebClientFrame, payload: ServerPayload): Promise<void> {
    return this.send(
      request.requestId,
      payload,
      "",
      this.sockets.find((open) => open === this.senders.get(request)),
    );
  }

  /** Answers the oldest relayed request as its agent, and resolves to what was asked. */
  async answer(payload: AgentPayload): Promise<GatewayEnvelope["payload"]> {
    const frame = this.take("agentRequest");
    await this.reply(frame, { case: "agentResponse", value: { payload } });
    return (frame.payload.value as GatewayEnvelope).payload;
  }

  refuse(request: WebClientFrame, message: string): Promise<void> {
    return this.reply(request, { case: "localError", value: { message } });
  }

  push(payload: ServerPayload, agentId = "agent"): Promise<void> {
    return this.send("", payload, agentId);
  }

  private async send(requestId: string, payload: ServerPayload, agentId = "", socket = this.events): Promise<void> {
    const frame = create(WebServerFrameSchema, { requestId, agentId, payload });
    socket?.received(toBinary(WebServerFrameSchema, frame));
    await vi.advanceTimersByTimeAsync(0);
  }
}
