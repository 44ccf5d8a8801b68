import { once } from "node:events";
import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { expect } from "@playwright/test";
import { WebSocket } from "ws";
import type { AgentEnvelopeSchema } from "../../src/gen/patchbay/v2/envelopes_pb";
import { AgentClientFrameSchema, AgentServerFrameSchema } from "../../src/gen/patchbay/v2/frames_pb";
import { ClientRole } from "../../src/gen/patchbay/v2/link_pb";
import { TOKEN } from "./patchbay";

/** An agent with one run, which sends each token as an event of its own. Patchbay's agent would merge a quick burst. */
export class Narrator {
  static readonly route = "#/agents/narrator/chat/story";
  private link: WebSocket | undefined;
  private sent = 0n;
  private stored = 0n;

  async connect(port: number): Promise<void> {
    this.link = new WebSocket(`ws://127.0.0.1:${port}/ws/v2/agent`, "liveagent.v2.pb");
    await once(this.link, "open");
    const hello = { protocolVersion: 2, role: ClientRole.AGENT, agentId: "narrator", token: TOKEN };
    this.send({ case: "hello", value: { ...hello, capabilities: ["CHAT_INGRESS_V1"] } });
    this.link.on("message", (data: Buffer) => {
      const { payload } = fromBinary(AgentServerFrameSchema, data);
      if (payload.case !== "envelope") return;
      const { requestId, payload: asked } = payload.value;
      if (asked.case === "chatIngressAck") this.stored = asked.value.committedThrough;
      else if (asked.case === "historyGet")
        this.tell({ case: "historyGetResp", value: { messagesJson: "[]" } }, requestId);
      else this.tell({ case: "error", value: { code: 501, message: "It only narrates." } }, requestId);
    });
  }

  /** Resolves once the gateway has stored them. */
  async say(tokens: string[]): Promise<void> {
    const records = tokens.map((text) => ({
      payload: { case: "delta" as const, value: { eventJson: JSON.stringify({ type: "token", text, round: 1 }) } },
    }));
    const runId = "chat-command-00000000-0000-4000-8000-000000000000";
    this.tell({
      case: "chatIngressBatch",
      value: { runId, conversationId: "story", firstSeq: this.sent + 1n, records },
    });
    this.sent += BigInt(tokens.length);
    await expect.poll(() => this.stored, { intervals: [20] }).toBe(this.sent);
  }

  stop(): void {
    this.link?.terminate();
  }

  private tell(payload: MessageInitShape<typeof AgentEnvelopeSchema>["payload"], requestId = ""): void {
    this.send({ case: "envelope", value: { requestId, payload } });
  }

  private send(payload: MessageInitShape<typeof AgentClientFrameSchema>["payload"]): void {
    this.link?.send(toBinary(AgentClientFrameSchema, create(AgentClientFrameSchema, { payload })));
  }
}
