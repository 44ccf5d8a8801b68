import { create, type MessageInitShape } from "@bufbuild/protobuf";
import { type ChatSubscribeResult, ChatSubscribeResultSchema } from "../gen/patchbay/v2/chat_pb";
import type { JsonObject } from "../state/json";
import { apply, EMPTY_STREAM, type Stream } from "../transcript/stream";
import type { Turn } from "../transcript/turn";

/** The events that begin a normal run. Its message id is `m-<run>` and its request id `k-<run>`. */
export function opening(run: string, message = `prompt ${run}`): JsonObject[] {
  return [
    { type: "user_message", run_id: run, message, client_request_id: `k-${run}` },
    { type: "run_started", run_id: run },
    { type: "user_message", run_id: run, message, message_id: `m-${run}` },
  ];
}

export function token(run: string, text: string): JsonObject {
  return { type: "token", run_id: run, text, round: 1 };
}

export function finish(run: string, fields: JsonObject = {}): JsonObject {
  return { type: "run_finished", run_id: run, status: "completed", ...fields };
}

export function entries(run: string, text: string): string {
  return JSON.stringify([
    { id: "u", kind: "user", text: `prompt ${run}`, attachments: [], messageId: `m-${run}` },
    { id: "a", kind: "assistant", text, round: 1 },
  ]);
}

export function projection(run: string, text: string, complete = false): JsonObject {
  return { type: "run_content_snapshot", run_id: run, entries_json: entries(run, text), content_complete: complete };
}

export function numbered(events: JsonObject[], firstSeq = 1): JsonObject[] {
  return events.map((event, index) => ({ ...event, seq: firstSeq + index }));
}

export function streamOf(...events: JsonObject[]): Stream {
  return numbered(events).reduce(apply, { ...EMPTY_STREAM, epoch: "e" });
}

export function encode(event: JsonObject): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(event));
}

export function subscribed(
  events: JsonObject[],
  fields: Omit<MessageInitShape<typeof ChatSubscribeResultSchema>, "$typeName"> = {},
): ChatSubscribeResult {
  const latestSeq = BigInt(Number(events.at(-1)?.seq ?? 0));
  return create(ChatSubscribeResultSchema, { streamEpoch: "e", latestSeq, eventsJson: events.map(encode), ...fields });
}

/** A finished turn as history's messages. */
export function savedTurn(run: string, answer: string, withRunId = true): JsonObject[] {
  const runId = withRunId ? run : undefined;
  return [
    { role: "user", id: `m-${run}`, runId, content: `prompt ${run}`, liveAgentHistoryRef: { messageId: `m-${run}` } },
    { role: "assistant", runId, content: [{ type: "text", text: answer }], stopReason: "stop" },
  ];
}

export function answerOf(turn: Turn | undefined): string {
  return (turn?.parts ?? []).map((part) => (part.kind === "text" ? part.text : "")).join("");
}

/** Whole numbers below a bound, the same for the same seed. */
export function seeded(seed: number): (bound: number) => number {
  let state = seed;
  return (bound) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * bound);
  };
}
