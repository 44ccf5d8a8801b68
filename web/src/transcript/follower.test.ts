import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { visibleTurns } from "../chat/visible";
import type { GatewayEnvelope } from "../gen/patchbay/v2/envelopes_pb";
import type { JsonObject } from "../state/json";
import { answerOf, encode, finish, numbered, opening, savedTurn, subscribed, token } from "../testing/events";
import { ScriptedGateway } from "../testing/gateway";
import { Follower } from "./follower";
import { mergeTurns } from "./merge";

let gateway: ScriptedGateway;
let follower: Follower;
const activity = { runId: "a", state: "running" };

function text(): string {
  const { history, stream } = follower.transcript.value;
  return mergeTurns(history, stream).map(answerOf).join("|");
}

function pushEvent(seq: number, event: JsonObject, agentId?: string): Promise<void> {
  const value = { conversationId: "c", seq: BigInt(seq), payloadJson: encode({ ...event, seq }) };
  return gateway.push({ case: "chatEvent", value }, agentId);
}

function answerHistory(messages: JsonObject[]): Promise<void> {
  const payload = { case: "historyGetResp", value: { messagesJson: JSON.stringify(messages) } } as const;
  return gateway.reply(gateway.take("agentRequest"), { case: "agentResponse", value: { payload } });
}

beforeEach(async () => {
  vi.useFakeTimers();
  gateway = new ScriptedGateway();
  gateway.link.start();
  await gateway.greet();
  follower = new Follower(gateway.link, "agent", "c");
  follower.start();
  const value = subscribed(numbered([...opening("a"), token("a", "1")]), { activity });
  await gateway.reply(gateway.take("chatSubscribe"), { case: "chatSubscribed", value });
  await answerHistory(savedTurn("a", ""));
});
afterEach(() => vi.useRealTimers());

test.each([
  ["a lost link", () => gateway.reconnect()],
  ["a gap", () => pushEvent(6, token("a", "3"))],
  ["being told to", () => gateway.push({ case: "chatSubscriptionReset", value: { conversationId: "c" } })],
])("resumes from its cursor after %s", async (_, disturb) => {
  await disturb();
  const request = gateway.take("chatSubscribe");
  expect(request.payload.value).toMatchObject({ afterSeq: 4n, streamEpoch: "e" });
  const value = subscribed(numbered([token("a", "2"), token("a", "3")], 5), { activity });
  await gateway.reply(request, { case: "chatSubscribed", value });
  await pushEvent(7, token("a", "4"));
  expect(text()).toBe("1234");
});

test("asks again for events that overtook the reply to a subscribe", async () => {
  await gateway.reconnect();
  await pushEvent(5, token("a", "2"));
  await gateway.reply(gateway.take("chatSubscribe"), { case: "chatSubscribed", value: subscribed([], { activity }) });
  expect(gateway.take("chatSubscribe").payload.value).toMatchObject({ afterSeq: 4n });
});

test("ignores another agent's conversation of the same id", async () => {
  await pushEvent(5, token("a", "foreign"), "other");
  expect(text()).toBe("1");
});

test("reads history when a run ends without its content, and again if the agent was away", async () => {
  await pushEvent(5, { type: "run_content_snapshot", run_id: "a", entries_json: "[]", history_required: true });
  await pushEvent(6, finish("a"));
  await gateway.refuse(gateway.take("agentRequest"), "agent offline");
  expect([text(), follower.transcript.value.problem]).toEqual(["1", "The agent is offline."]);
  await gateway.push({ case: "status", value: { agentId: "agent", online: true, sessionId: "s" } });
  await answerHistory(savedTurn("a", "all of it"));
  expect([text(), follower.transcript.value.problem]).toEqual(["all of it", ""]);
});

/** Lets the request for history go unanswered for a while, loses the link, and returns the size of that request. */
async function loseHistoryAfter(waitMs: number): Promise<unknown> {
  const { payload } = gateway.take("agentRequest").payload.value as GatewayEnvelope;
  await vi.advanceTimersByTimeAsync(waitMs);
  await gateway.reconnect();
  await gateway.reply(gateway.take("chatSubscribe"), { case: "chatSubscribed", value: subscribed([], { activity }) });
  return payload.case === "historyGet" && payload.value.maxMessages;
}

test.each([
  ["times out", 30_000, [400, 200, 50, 12, 3, 3]],
  ["outlasts its link", 20_000, [400, 200, 50, 12, 3, 3]],
  ["is cut off at once", 100, [400, 400, 400]],
])("history that %s after %i ms is asked for in the sizes %j", async (_, waitMs, want) => {
  follower.loadEarlier();
  const sizes: unknown[] = [];
  while (sizes.length < want.length) sizes.push(await loseHistoryAfter(waitMs));
  expect(sizes).toEqual(want);
});

test("an active run shows before history has come, and an ended one does not", async () => {
  const opened = new Follower(gateway.link, "agent", "other");
  opened.start();
  const events = numbered([...opening("z"), finish("z"), ...opening("a"), token("a", "1")]);
  await gateway.reply(gateway.take("chatSubscribe"), {
    case: "chatSubscribed",
    value: subscribed(events, { activity }),
  });
  expect(visibleTurns(opened.transcript.value, []).map(({ runId }) => runId)).toEqual(["a"]);
});
