import { describe, expect, test } from "vitest";
import type { JsonObject } from "../state/json";
import {
  answerOf,
  entries,
  finish,
  numbered,
  opening,
  projection,
  seeded,
  streamOf,
  subscribed,
  token,
} from "../testing/events";
import { apply, currentRun, EMPTY_STREAM, MAX_RUNS, resume } from "./stream";
import { awaitsApproval, type ToolPart } from "./turn";

const running = (runId: string) => ({ runId, state: "running" });

describe("a run", () => {
  test("merges its two user messages", () => {
    const { runs } = streamOf(...opening("a"), token("a", "Hel"), token("a", "lo"));
    expect(runs).toMatchObject([
      { prompt: "prompt a", requestId: "k-a", messageId: "m-a", state: "running", whole: true },
    ]);
    expect(runs[0]?.parts).toEqual([{ kind: "text", round: 1, text: "Hello" }]);
  });

  test("is withdrawn when parked, and comes back after the run that was ahead of it", () => {
    const parked = [opening("b")[0] ?? {}, { type: "run_queued", run_id: "b" }];
    expect(streamOf(...parked).runs).toEqual([]);
    const { runs } = streamOf(...parked, ...opening("a"), finish("a"), ...opening("b"));
    expect(runs.map((run) => run.runId)).toEqual(["a", "b"]);
  });

  test("keeps its text and loses its error when revived", () => {
    const lost = finish("a", { status: "failed", error_code: "desktop_run_lost", message: "Lost." });
    const before = [...opening("a"), token("a", "one "), lost];
    expect(streamOf(...before).runs[0]).toMatchObject({ state: "failed", error: "Lost." });
    const [run] = streamOf(...before, { type: "run_started", run_id: "a" }, token("a", "two")).runs;
    expect([run?.state, run?.error, answerOf(run)]).toEqual(["running", "", "one two"]);
  });

  test("has its content replaced by a projection, in mid-run and after its end", () => {
    const midRun = [...opening("a"), token("a", "x"), projection("a", "one "), token("a", "two")];
    expect(answerOf(streamOf(...midRun).runs[0])).toBe("one two");
    const [run] = streamOf(...midRun, finish("a", { status: "cancelled" }), projection("a", "late", true)).runs;
    expect([run?.state, answerOf(run)]).toEqual(["cancelled", "late"]);
  });

  test.each([{ entries_json: "[]", history_required: true }, { entries_json: "{" }])(
    "keeps its text but is not whole after the projection %j",
    (fields) => {
      const [run] = streamOf(...opening("a"), token("a", "kept"), { ...projection("a", ""), ...fields }).runs;
      expect([answerOf(run), run?.whole]).toEqual(["kept", false]);
    },
  );

  test("is not brought to life by a late final projection", () => {
    expect(currentRun(streamOf(projection("old", "text", true)))).toBeUndefined();
  });

  test("tracks a tool call from approval to its whole result", () => {
    const call = { type: "tool_call", run_id: "a", id: "t", name: "Bash", round: 1, arguments: { command: "ls" } };
    const asking = { ...call, arguments: { command: "ls", __toolApprovalPending: true } };
    const cut = { __liveagent_stream_preview: { fields: { text: { truncated: true } } } };
    const result = { ...call, type: "tool_result", content: [{ type: "text", text: "a", ...cut }] };
    const final = [
      { kind: "tool_call", round: 1, toolCall: call },
      { kind: "tool_result", round: 1, toolResult: { toolCallId: "t", content: [{ type: "text", text: "abc" }] } },
    ];
    const tools = (...events: JsonObject[]) => streamOf(...opening("a"), ...events).runs[0]?.parts as ToolPart[];

    expect(tools(call, asking).map(awaitsApproval)).toEqual([true]);
    expect(tools(asking, call).map(awaitsApproval)).toEqual([false]);
    expect(tools(asking, result).map(awaitsApproval)).toEqual([false]);
    expect(tools(call, result)).toMatchObject([{ result: { text: "a", trimmed: true } }]);
    expect(tools(call, result, { ...call, round: 2 })).toHaveLength(2);
    expect(tools(call, result, { ...projection("a", ""), entries_json: JSON.stringify(final) })).toMatchObject([
      { args: { command: "ls" }, result: { text: "abc", trimmed: false } },
    ]);
  });

  test("ignores unknown types and fields of the wrong type", () => {
    const junk = [{ type: "future", run_id: "a" }, { type: "token", run_id: "a", text: 5 }, { type: "token" }, {}];
    expect(streamOf(...opening("a"), ...junk)).toMatchObject({ seq: 7, runs: [{ parts: [], whole: true }] });
  });
});

describe("a subscribe", () => {
  const log = numbered([...opening("a"), token("a", "1"), token("a", "2"), token("a", "3"), token("a", "4")]);
  const snapshot = { runId: "a", entriesJson: entries("a", "12"), asOfSeq: 5n };

  test("joins a snapshot and a tail that overlaps it", () => {
    const [run] = resume(EMPTY_STREAM, subscribed(log.slice(4), { snapshot, activity: running("a") })).runs;
    expect([run?.prompt, answerOf(run), run?.whole]).toEqual(["prompt a", "1234", true]);
  });

  test("knows when events between the snapshot and the tail are gone", () => {
    const [run] = resume(EMPTY_STREAM, subscribed(log.slice(6), { snapshot, activity: running("a") })).runs;
    expect(run?.whole).toBe(false);
  });

  test("shows the current run even if none of its events is left", () => {
    const stream = resume(EMPTY_STREAM, subscribed([], { latestSeq: 90n, activity: running("a") }));
    expect(stream).toMatchObject({ seq: 90, runs: [{ state: "running", whole: false }] });
  });

  test("starts over on a reset, even to a lower seq", () => {
    const reply = subscribed(numbered([projection("a", "new")]), {
      reset: true,
      streamEpoch: "e2",
      activity: running("a"),
    });
    const stream = resume(log.reduce(apply, EMPTY_STREAM), reply);
    expect([stream.epoch, stream.seq, answerOf(stream.runs[0])]).toEqual(["e2", 1, "new"]);
  });
});

test("old runs are let go, and finished ones keep their identity", () => {
  const before = streamOf(...Array.from({ length: 40 }, (_, n) => [...opening(`r${n}`), finish(`r${n}`)]).flat());
  expect(before.runs).toHaveLength(MAX_RUNS);
  expect(apply(before, { ...token("new", "x"), seq: before.seq + 1 }).runs.at(-2)).toBe(before.runs.at(-1));
});

test("any mix of live events, repeats, resumes and resets shows exactly the text so far", () => {
  for (let seed = 1; seed <= 500; seed++) {
    const random = seeded(seed);
    const firstSeq = seed % 2 ? 1 : 2 ** 52;
    const events = opening("a");
    const textAt = ["", "", ""];
    for (let n = 0, text = ""; n < 60; n++) {
      const checkpoint = random(10) === 0;
      text += `${n} `;
      events.push(checkpoint ? projection("a", text) : token("a", `${n} `));
      textAt.push(text);
    }
    const log = numbered(events, firstSeq);
    const activity = running("a");
    let stream = resume(EMPTY_STREAM, subscribed(log.slice(0, 3), { activity }));
    for (let seen = 3; seen < log.length; ) {
      const upTo = Math.min(log.length, seen + 1 + random(8));
      const way = random(4);
      if (way === 0) {
        stream = resume(stream, subscribed(log.slice(seen, upTo), { activity }));
      } else if (way === 1) {
        const asOf = random(upTo);
        const snapshot = {
          runId: "a",
          entriesJson: entries("a", textAt[asOf] ?? ""),
          asOfSeq: BigInt(firstSeq + asOf),
        };
        const latestSeq = BigInt(firstSeq + upTo - 1);
        stream = resume(
          stream,
          subscribed(log.slice(random(asOf + 2), upTo), { reset: true, snapshot, activity, latestSeq }),
        );
      } else {
        stream = log.slice(random(seen + 1), upTo).reduce(apply, stream);
      }
      seen = upTo;
      const got = stream.runs.map((run) => [answerOf(run), run.whole]);
      expect(got, `seed ${seed}`).toEqual([[textAt[seen - 1], true]]);
    }
  }
});
