import { once } from "node:events";
import { type ClientRequest, request } from "node:http";
import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { WebSocket } from "ws";
import { AgentClientFrameSchema, AgentServerFrameSchema } from "../../src/gen/patchbay/v2/frames_pb";
import { ClientRole } from "../../src/gen/patchbay/v2/link_pb";
import {
  TunnelFrameKind as Kind,
  TunnelWsMessageType as MessageType,
  type TunnelFrame,
  type TunnelFrameSchema,
} from "../../src/gen/patchbay/v2/tunnels_pb";
import { TOKEN } from "./patchbay";

type Reply = (frame: MessageInitShape<typeof TunnelFrameSchema>) => void;

/** An agent that does nothing but carry tunnels, in the way of a LiveAgent desktop. */
export class Desktop {
  private link: WebSocket | undefined;
  private readonly requests = new Map<string, ClientRequest>();
  private readonly sockets = new Map<string, WebSocket>();

  /** Returns the public path of a tunnel to each target. */
  async publish(gatewayUrl: string, ...targets: string[]): Promise<string[]> {
    const link = new WebSocket(`${gatewayUrl}/ws/v2/agent`, "liveagent.v2.pb");
    this.link = link;
    await once(link, "open");
    this.send({ case: "hello", value: { protocolVersion: 2, role: ClientRole.AGENT, agentId: "desk", token: TOKEN } });
    const tunnels = targets.map((targetUrl, index) => ({ id: String(index), targetUrl }));
    this.send({ case: "envelope", value: { payload: { case: "tunnelDesired", value: { tunnels } } } });
    return new Promise((resolve) => {
      link.on("message", (data: Buffer) => {
        const { payload } = fromBinary(AgentServerFrameSchema, data);
        const arm = payload.case === "envelope" ? payload.value.payload : undefined;
        if (arm?.case === "tunnelState") resolve(arm.value.tunnels.map(({ publicPath }) => publicPath));
        if (arm?.case === "tunnelFrame") this.carry(arm.value);
      });
    });
  }

  stop(): void {
    for (const socket of [this.link, ...this.sockets.values()]) socket?.terminate();
    for (const pending of this.requests.values()) pending.destroy();
  }

  private send(payload: MessageInitShape<typeof AgentClientFrameSchema>["payload"]): void {
    this.link?.send(toBinary(AgentClientFrameSchema, create(AgentClientFrameSchema, { payload })));
  }

  private carry(frame: TunnelFrame): void {
    const { streamId, kind, body } = frame;
    const reply: Reply = (answer) =>
      this.send({ case: "envelope", value: { payload: { case: "tunnelFrame", value: { ...answer, streamId } } } });
    if (kind === Kind.HTTP_REQUEST_START) this.requests.set(streamId, startRequest(frame, reply));
    if (kind === Kind.WS_DIAL) this.sockets.set(streamId, dial(frame, reply));
    const [pending, socket] = [this.requests.get(streamId), this.sockets.get(streamId)];
    if (kind === Kind.HTTP_REQUEST_BODY) pending?.write(body);
    if (kind === Kind.HTTP_REQUEST_END) pending?.end();
    if (kind === Kind.WS_FRAME) socket?.send(body, { binary: frame.wsMessageType === MessageType.BINARY });
    if (kind === Kind.CANCEL) pending?.destroy();
    if (kind === Kind.CANCEL || kind === Kind.WS_CLOSE) socket?.terminate();
  }
}

const headersOf = (frame: TunnelFrame) => Object.fromEntries(frame.headers.map(({ name, value }) => [name, value]));

function startRequest(frame: TunnelFrame, reply: Reply): ClientRequest {
  return request(frame.targetUrl + frame.path, { method: frame.method, headers: headersOf(frame) }, (response) => {
    const headers = Object.entries(response.headersDistinct).flatMap(([name, values = []]) =>
      values.map((value) => ({ name, value })),
    );
    reply({ kind: Kind.HTTP_RESPONSE_START, status: response.statusCode, headers });
    response.on("data", (body) => reply({ kind: Kind.HTTP_RESPONSE_BODY, body }));
    response.on("end", () => reply({ kind: Kind.HTTP_RESPONSE_END }));
  }).on("error", ({ message }) => reply({ kind: Kind.ERROR, error: message }));
}

function dial(frame: TunnelFrame, reply: Reply): WebSocket {
  const { "Sec-Websocket-Protocol": offered, ...headers } = headersOf(frame);
  const socket = new WebSocket(frame.targetUrl + frame.path, offered?.split(/,\s*/), {
    headers: { ...headers, Origin: frame.targetUrl },
  });
  return socket
    .on("open", () => reply({ kind: Kind.WS_DIAL_OK, wsSubprotocol: socket.protocol }))
    .on("message", (body: Buffer, binary: boolean) =>
      reply({ kind: Kind.WS_FRAME, body, wsMessageType: binary ? MessageType.BINARY : MessageType.TEXT }),
    )
    .on("close", (wsCloseCode: number) => reply({ kind: Kind.WS_CLOSE, wsCloseCode }))
    .on("error", ({ message }: Error) => reply({ kind: Kind.ERROR, error: message }));
}
