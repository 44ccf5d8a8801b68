import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import type { WebClientFrame } from "../gen/patchbay/v2/frames_pb";
import { Queues } from "../queue/queues";
import { type DeviceStorage, memoryStorage } from "../state/storage";
import { finish, opening, streamOf } from "../testing/events";
import { ScriptedGateway } from "../testing/gateway";
import { Follower } from "../transcript/follower";
import { MAX_PROMPT_BYTES, MAX_REPEAT_AGE_MS, MAX_UNSENT_PROMPTS, Outbox } from "./outbox";
import { watchReceipts } from "./receipts";

let storage: DeviceStorage;
let gateway: ScriptedGateway;
let outbox: Outbox;
let closePage = (): void => undefined;

const draft = { agentId: "agent", conversationId: "c", text: "hello" };
const sent = (frame: WebClientFrame) =>
  frame.payload.case === "chatCommand" ? frame.payload.value.request : undefined;
const accept = (frame: WebClientFrame, conversationId = "c") =>
  gateway.reply(frame, { case: "chatAccepted", value: { runId: "a", conversationId } });

async function loadPage(): Promise<void> {
  closePage();
  gateway = new ScriptedGateway();
  outbox = new Outbox(gateway.link, storage);
  const stops = [outbox.start(), gateway.link.start()];
  closePage = () => stops.map((stop) => stop());
  await gateway.greet();
}

beforeEach(async () => {
  vi.useFakeTimers();
  storage = memoryStorage();
  await loadPage();
});
afterEach(() => vi.useRealTimers());

test.each([
  ["a lost link", () => gateway.reconnect()],
  ["a reload", () => loadPage()],
  ["silence", () => vi.advanceTimersByTimeAsync(7000)],
])("repeats an unanswered prompt under the same id after %s", async (_, disturb) => {
  const { requestId } = outbox.add(draft);
  expect(sent(gateway.take("chatCommand"))).toMatchObject({ clientRequestId: requestId, executionMode: "tools" });
  await disturb();
  const repeat = gateway.take("chatCommand");
  expect(sent(repeat)?.clientRequestId).toBe(requestId);
  await accept(repeat);
  await loadPage();
  expect(outbox.prompts.value).toMatchObject([{ stage: "gateway", runId: "a" }]);
  expect(gateway.has("chatCommand")).toBe(false);
});

test("a new conversation's prompt finds its conversation after a reload", async () => {
  const { requestId } = outbox.add({ ...draft, conversationId: "" });
  await accept(gateway.take("chatCommand"), "");
  await loadPage();
  const repeat = gateway.take("chatCommand");
  expect(sent(repeat)).toMatchObject({ clientRequestId: requestId, conversationId: "" });
  await accept(repeat, "found");
  expect(outbox.prompts.value).toMatchObject([{ conversationId: "found" }]);
});

test("an update that overtakes the acceptance is not undone by it", async () => {
  const { requestId } = outbox.add({ ...draft, conversationId: "" });
  const value = { clientRequestId: requestId, runId: "a", phase: "bound", conversationId: "found" };
  await gateway.push({ case: "chatCommandUpdate", value });
  await accept(gateway.take("chatCommand"), "");
  expect(outbox.prompts.value).toMatchObject([{ stage: "gateway", conversationId: "found" }]);
});

test.each(["agent offline", "journal unavailable: disk full"])("prompts wait in order through %j", async (refusal) => {
  outbox.add({ ...draft, text: "first" });
  await gateway.refuse(gateway.take("chatCommand"), refusal);
  outbox.add({ ...draft, text: "second" });
  await gateway.refuse(gateway.take("chatCommand"), refusal);
  expect(outbox.prompts.value.map(({ stage, note }) => stage === "device" && note !== "")).toEqual([true, true]);
  await vi.advanceTimersByTimeAsync(2000);
  for (const want of ["first", "second"]) {
    const frame = gateway.take("chatCommand");
    expect(sent(frame)?.message).toBe(want);
    await accept(frame);
  }
});

test("a refused prompt survives a reload, and is retried only on request, under a new id", async () => {
  const { id, requestId } = outbox.add(draft);
  await gateway.refuse(gateway.take("chatCommand"), "message is required");
  await loadPage();
  expect(outbox.prompts.value).toMatchObject([{ stage: "refused", note: "message is required", text: "hello" }]);
  expect(gateway.has("chatCommand")).toBe(false);
  outbox.retry(id, { text: "better" });
  const retry = sent(gateway.take("chatCommand"));
  expect(retry?.message).toBe("better");
  expect(retry?.clientRequestId).not.toBe(requestId);
});

test("a prompt is not repeated once the gateway may have forgotten its id", async () => {
  outbox.add(draft);
  vi.setSystemTime(Date.now() + MAX_REPEAT_AGE_MS + 1000);
  await loadPage();
  expect(gateway.has("chatCommand")).toBe(false);
  expect(outbox.prompts.value).toMatchObject([{ stage: "refused" }]);
});

test("a reply does not bring back a prompt that another tab has removed", async () => {
  const { id } = outbox.add(draft);
  new Outbox(gateway.link, storage).remove(id);
  await accept(gateway.take("chatCommand"));
  expect(storage.keys()).toEqual([]);
});

test("what cannot be saved is refused and not sent", () => {
  expect(() => outbox.add({ ...draft, text: "é".repeat(MAX_PROMPT_BYTES / 2 + 1) })).toThrow(/512 KiB/);
  expect(() => new Outbox(gateway.link, { ...storage, set: () => false }).add(draft)).toThrow(/storage is full/);
  expect(gateway.has("chatCommand")).toBe(false);
  for (let n = 0; n < MAX_UNSENT_PROMPTS; n++) outbox.add(draft);
  expect(() => outbox.add(draft)).toThrow(/already waiting/);
});

describe("a prompt at the gateway", () => {
  let follower: Follower;

  beforeEach(async () => {
    const queues = new Queues(gateway.link);
    queues.start();
    follower = new Follower(gateway.link, "agent", "c");
    watchReceipts(outbox, follower, queues);
    outbox.add(draft);
    await accept(gateway.take("chatCommand"));
  });

  test("leaves the outbox only when the machine has saved it", () => {
    follower.transcript.patch({ stream: streamOf(...opening("a").slice(0, 2)) });
    expect(outbox.prompts.value).toHaveLength(1);
    follower.transcript.patch({ stream: streamOf(...opening("a")) });
    expect(storage.keys()).toEqual([]);
  });

  test("leaves the outbox when the machine has queued it", async () => {
    const snapshotJson = JSON.stringify({ items: [{ id: "gateway-a" }] });
    await gateway.push({ case: "chatQueueEvent", value: { conversationId: "c", snapshotJson } });
    expect(storage.keys()).toEqual([]);
  });

  test("is kept as refused when its run fails before that", () => {
    const failed = finish("a", { status: "failed", message: "No such model." });
    follower.transcript.patch({ stream: streamOf(...opening("a").slice(0, 2), failed) });
    expect(outbox.prompts.value).toMatchObject([{ stage: "refused", note: "No such model." }]);
  });

  test("is kept as refused when, much later, there is no trace of it", () => {
    vi.setSystemTime(Date.now() + 3_600_000);
    follower.transcript.patch({ history: { turns: [], hasEarlier: false, asOfSeq: 0 } });
    expect(outbox.prompts.value).toMatchObject([{ stage: "refused" }]);
  });
});

test("a long prompt is given the time that a slow uplink needs, and is sent once", async () => {
  outbox.add({ ...draft, text: "x".repeat(MAX_PROMPT_BYTES) });
  const command = gateway.take("chatCommand");
  for (let beat = 0; beat < 4; beat++) {
    await vi.advanceTimersByTimeAsync(15_000);
    await gateway.push({ case: "ping", value: {} });
  }
  await accept(command);
  expect([outbox.prompts.value[0]?.stage, gateway.dials, gateway.has("chatCommand")]).toEqual(["gateway", 1, false]);
});
