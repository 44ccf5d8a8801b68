import type { MessageInitShape } from "@bufbuild/protobuf";
import type { AgentEnvelope, GatewayEnvelopeSchema } from "../gen/patchbay/v2/envelopes_pb";
import type { WebServerFrame } from "../gen/patchbay/v2/frames_pb";
import { t } from "../i18n/t";
import type { Stop } from "../state/store";
import { RequestError } from "./errors";
import type { ClientPayload, Link } from "./link";

type Oneof = { case: string | undefined; value?: unknown };
type Arm<Payload extends Oneof, Case> = Payload extends { case: Case; value: infer Value } ? Value : never;
type GatewayReply = WebServerFrame["payload"];
export type AgentReply = AgentEnvelope["payload"];
export type AgentRequest = NonNullable<MessageInitShape<typeof GatewayEnvelopeSchema>["payload"]>;

export type AgentAnswer<Case> = Arm<AgentReply, Case>;

/** For what a user waits on: a late answer soon casts doubt on the link. */
export const COMMAND_TIMEOUT_MS = 6_000;

function expectArm<Payload extends Oneof, Case>(payload: Payload, want: Case): Arm<Payload, Case> {
  if (payload.case !== want)
    throw new RequestError("gateway", t("Unexpected reply: {kind}.", { kind: payload.case ?? t("unknown") }));
  return payload.value as Arm<Payload, Case>;
}

/** Asks the gateway, and expects the reply arm `want`. */
export async function askGateway<Case extends GatewayReply["case"]>(
  link: Link,
  agentId: string,
  request: ClientPayload,
  want: Case,
  timeoutMs?: number,
): Promise<Arm<GatewayReply, Case>> {
  return expectArm((await link.request(agentId, request, timeoutMs)).payload, want);
}

/** Asks an agent through the gateway's relay, and expects the reply arm `want`. */
export async function askAgent<Case extends AgentReply["case"]>(
  link: Link,
  agentId: string,
  request: AgentRequest,
  want: Case,
  timeoutMs?: number,
): Promise<AgentAnswer<Case>> {
  const relayed: ClientPayload = { case: "agentRequest", value: { payload: request } };
  const { payload } = await askGateway(link, agentId, relayed, "agentResponse", timeoutMs);
  if (payload.case === "error") throw new RequestError("agent", payload.value.message, payload.value.code);
  return expectArm<AgentReply, Case>(payload, want);
}

/** Listens to the pushes of one arm. */
export function onPush<Case extends GatewayReply["case"]>(
  link: Link,
  arm: Case,
  listener: (value: Arm<GatewayReply, Case>, agentId: string) => void,
): Stop {
  return link.pushes.subscribe(({ payload, agentId }) => {
    if (payload.case === arm) listener(expectArm(payload, arm), agentId);
  });
}

/** Calls the listener whenever an agent's state may have been missed: on each new link of either end. */
export function whenReachable(link: Link, agentId: string, listener: () => void): Stop {
  let sessionId: string | undefined;
  const stopStatus = onPush(link, "status", (status, from) => {
    if ((status.agentId || from) !== agentId) return;
    const previous = sessionId;
    sessionId = status.online ? status.sessionId : undefined;
    if (status.online && sessionId !== previous) listener();
  });
  const stopLive = link.whenLive(listener);
  return () => {
    stopStatus();
    stopLive();
  };
}
