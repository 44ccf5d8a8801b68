import { once } from "node:events";
import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { WebSocket } from "ws";
import type { AgentEnvelopeSchema, GatewayEnvelopeSchema } from "../../src/gen/patchbay/v2/envelopes_pb";
import {
  AgentClientFrameSchema,
  AgentServerFrameSchema,
  WebClientFrameSchema,
  WebServerFrameSchema,
} from "../../src/gen/patchbay/v2/frames_pb";
import { ClientRole } from "../../src/gen/patchbay/v2/link_pb";
import { type Gateway, TOKEN } from "./patchbay";

type Request = MessageInitShape<typeof GatewayEnvelopeSchema>["payload"];
type Reply = MessageInitShape<typeof AgentEnvelopeSchema>["payload"];

async function dial({ port }: Gateway, path: string): Promise<WebSocket> {
  const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`, "liveagent.v2.pb");
  await once(socket, "open");
  return socket.on("error", () => {});
}

/** Asks an agent without a browser, for what would take long to click together. It ends with the gateway. */
export async function viewerOf(gateway: Gateway, agentId: string) {
  const socket = await dial(gateway, "/ws/v2");
  let count = 0;
  const ask = (payload: MessageInitShape<typeof WebClientFrameSchema>["payload"]) => {
    const requestId = String(++count);
    socket.send(toBinary(WebClientFrameSchema, create(WebClientFrameSchema, { requestId, agentId, payload })));
    return new Promise<unknown>((resolve) => {
      socket.on("message", function take(data: Buffer) {
        const frame = fromBinary(WebServerFrameSchema, data);
        if (frame.requestId !== requestId) return;
        socket.off("message", take);
        resolve(frame.payload.case === "agentResponse" ? frame.payload.value.payload.value : frame.payload.value);
      });
    });
  };
  await ask({ case: "hello", value: { protocolVersion: 2, role: ClientRole.BROWSER, token: TOKEN } });
  return (payload: Request) => ask({ case: "agentRequest", value: { payload } });
}

/** Connects an agent that has only the replies given, by request arm. It ends with the gateway. */
export async function plainAgent(gateway: Gateway, replies: Record<string, Reply>): Promise<void> {
  const socket = await dial(gateway, "/ws/v2/agent");
  const send = (payload: MessageInitShape<typeof AgentClientFrameSchema>["payload"]): void =>
    socket.send(toBinary(AgentClientFrameSchema, create(AgentClientFrameSchema, { payload })));
  socket.on("message", (data: Buffer) => {
    const { payload: frame } = fromBinary(AgentServerFrameSchema, data);
    if (frame.case !== "envelope") return;
    const payload = replies[frame.value.payload.case ?? ""] ?? { case: "error", value: { code: 501, message: "no" } };
    send({ case: "envelope", value: { requestId: frame.value.requestId, payload } });
  });
  send({ case: "hello", value: { protocolVersion: 2, role: ClientRole.AGENT, agentId: "plain", token: TOKEN } });
}
