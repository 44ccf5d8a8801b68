import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Inbox } from "../inbox/inbox";
import { ScriptedGateway } from "../testing/gateway";
import { Answers } from "./answers";

const call = { agentId: "agent", conversationId: "c", runId: "r", callId: "x" };
const approve = { action: "tool_approval", request: { decision: "approve" } } as const;

let gateway: ScriptedGateway;
let answers: Answers;
const states = (): string[] => [...answers.deliveries.value.values()].map(({ state }) => state);

function list(runId: string): Promise<void> {
  const entries = [{ agentId: "agent", runId, state: "running", asks: [{ callId: "x" }] }];
  return gateway.reply(gateway.take("inboxWatch"), { case: "inboxListing", value: { entries } });
}

beforeEach(async () => {
  vi.useFakeTimers();
  gateway = new ScriptedGateway();
  const inbox = new Inbox(gateway.link);
  answers = new Answers(gateway.link, inbox);
  for (const part of [inbox, answers, gateway.link]) part.start();
  await gateway.greet();
  await list("r");
  void answers.give(call, approve);
});
afterEach(() => vi.useRealTimers());

test("an answer is sending across a lost link, and goes again once the call is known to be open", async () => {
  await gateway.reconnect();
  await vi.advanceTimersByTimeAsync(3000);
  expect([states(), gateway.has("agentRequest")]).toEqual([["sending"], false]);
  await list("r");
  await vi.advanceTimersByTimeAsync(1000);
  const sent = await gateway.answer({ case: "chatQueueResp", value: { accepted: true } });
  expect([sent.value, states()]).toMatchObject([{ runId: "r", itemId: "x" }, ["taken"]]);
});

test("it is never sent to a later run's call of the same id", async () => {
  await gateway.reconnect();
  await list("next");
  await vi.advanceTimersByTimeAsync(5000);
  expect([states(), gateway.has("agentRequest")]).toEqual([[], false]);
});

test("a second tap adds nothing, and a refusal lets the user answer again", async () => {
  void answers.give(call, { ...approve });
  await gateway.answer({ case: "chatQueueResp", value: { errorCode: "invalid_payload", message: "no" } });
  expect([states(), gateway.has("agentRequest")]).toEqual([["refused"], false]);
  void answers.give(call, { ...approve });
  expect([states(), gateway.has("agentRequest")]).toEqual([["sending"], true]);
});
