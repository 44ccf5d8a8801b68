import type { ChatSubscribeResult } from "../gen/patchbay/v2/chat_pb";
import { asNumber, asObject, asString, type JsonObject, parseJson } from "../state/json";
import { advance, newRun, type Run, withProjection } from "./run";
import { isActive, type TurnState } from "./turn";

/** A conversation's recent runs, and the cursor from which to resume. A seq stays below 2^53, so a number holds it. */
export interface Stream {
  epoch: string;
  seq: number;
  runs: Run[];
}

export const EMPTY_STREAM: Stream = { epoch: "", seq: 0, runs: [] };

/** Older runs are read from history. */
export const MAX_RUNS = 32;

const utf8 = new TextDecoder();

export function readEvent(payload: Uint8Array): JsonObject {
  return asObject(parseJson(utf8.decode(payload)));
}

/** The one path of replayed and live events. A seq already seen changes nothing. */
export function apply(stream: Stream, event: JsonObject): Stream {
  // An older agent's snapshot is pushed outside the log, without a seq.
  if (event.type === "snapshot") return { ...stream, runs: advanceRuns(stream.runs, event, stream.seq) };
  const seq = asNumber(event.seq);
  if (seq <= stream.seq) return stream;
  // A packed replay joins neighbouring tokens into one event.
  const firstSeq = asNumber(event.first_seq) || seq;
  return { ...stream, seq, runs: advanceRuns(skipTo(stream, firstSeq - 1).runs, event, seq) };
}

/** Takes in the reply to a subscribe. */
export function resume(previous: Stream, reply: ChatSubscribeResult): Stream {
  const events = reply.eventsJson.map(readEvent);
  let stream = { ...(startsOver(previous, reply) ? EMPTY_STREAM : previous), epoch: reply.streamEpoch };
  if (reply.snapshot) {
    // The replay may overlap the snapshot, so the snapshot takes its place in the order of events.
    const { runId, entriesJson, asOfSeq } = reply.snapshot;
    const seq = Number(asOfSeq);
    stream = events.filter((event) => asNumber(event.seq) <= seq).reduce(apply, stream);
    if (stream.seq <= seq) {
      const runs = update(stream.runs, runId, "running", (run) => ({ ...withProjection(run, entriesJson), seq }));
      stream = { ...stream, seq, runs };
    }
  }
  stream = skipTo(events.reduce(apply, stream), Number(reply.latestSeq));
  return { ...stream, runs: withCurrentRun(stream.runs, reply) };
}

/** Whether the reply voids the cursor, and with it every seq seen so far. */
export function startsOver(stream: Stream, reply: ChatSubscribeResult): boolean {
  return reply.reset || reply.streamEpoch !== stream.epoch;
}

export function currentRun(stream: Stream): Run | undefined {
  return stream.runs.findLast(isActive);
}

/** Moves the cursor over events that will never be seen; they may have belonged to any unfinished run. */
function skipTo(stream: Stream, seq: number): Stream {
  if (seq <= stream.seq) return stream;
  return { ...stream, seq, runs: stream.runs.map((run) => (isActive(run) ? { ...run, whole: false } : run)) };
}

function advanceRuns(runs: Run[], event: JsonObject, seq: number): Run[] {
  const runId = asString(event.run_id);
  if (!runId) return runs;
  // The agent parked the prompt. If it runs later, its openers come again.
  if (event.type === "run_queued") return runs.filter((run) => run.runId !== runId);
  const next = update(runs, runId, stateAtFirstSight(event), (run) => ({ ...advance(run, event), seq }));
  if (event.type !== "run_started") return next;
  // A start displaces a run that was only queued, and the gateway sends no event for that.
  const others = next.filter((run) => run.runId !== runId && run.state !== "queued");
  return [...others, ...next.filter((run) => run.runId === runId)];
}

function stateAtFirstSight(event: JsonObject): TurnState {
  if (event.type === "rebased" || (event.type === "user_message" && !event.message_id)) return "queued";
  // A final projection can arrive long after its run has ended.
  return event.type === "run_content_snapshot" && event.content_complete ? "completed" : "running";
}

/** The gateway names the one run that is going on, even if none of its events is left. */
function withCurrentRun(runs: Run[], { activity }: ChatSubscribeResult): Run[] {
  const settled = runs.map(
    (run): Run => (isActive(run) && run.runId !== activity?.runId ? { ...run, state: "completed", whole: false } : run),
  );
  if (!activity?.runId) return settled;
  const state = activity.state === "queued" ? "queued" : "running";
  return update(settled, activity.runId, state, (run) => ({
    ...run,
    state,
    requestId: run.requestId || activity.clientRequestId,
  }));
}

function update(runs: Run[], runId: string, stateIfNew: TurnState, change: (run: Run) => Run): Run[] {
  const index = runs.findLastIndex((run) => run.runId === runId);
  const known = runs[index];
  return known ? runs.with(index, change(known)) : [...runs, change(newRun(runId, stateIfNew))].slice(-MAX_RUNS);
}
