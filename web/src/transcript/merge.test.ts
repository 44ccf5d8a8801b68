import { describe, expect, test } from "vitest";
import type { JsonObject } from "../state/json";
import { answerOf, finish, opening, savedTurn, streamOf, token } from "../testing/events";
import { type History, readHistory } from "./history";
import { mergeTurns } from "./merge";
import { apply, type Stream } from "./stream";

function historyOf(asOfSeq: number, ...turns: JsonObject[][]): History {
  return { turns: readHistory(JSON.stringify(turns.flat())), hasEarlier: false, asOfSeq };
}

function shown(history: History | undefined, stream: Stream): string[] {
  return mergeTurns(history, stream).map((turn) => `${turn.prompt}: ${answerOf(turn)}`);
}

const ran = (run: string, answer: string) => [...opening(run), token(run, answer), finish(run)];
const rebased = (run: string, base: string) => ({
  type: "rebased",
  run_id: run,
  base_message_ref: { message_id: `m-${base}` },
});

describe.each([true, false])("history with run ids: %s", (withRunId) => {
  const saved = (run: string, answer: string) => savedTurn(run, answer, withRunId);

  test("a run that is in both shows once, with the stream's text while it runs", () => {
    const stream = streamOf(...ran("a", "A"), ...opening("b"), token("b", "live"));
    const history = historyOf(stream.seq, saved("a", "A"), saved("b", "li"));
    expect(shown(history, stream)).toEqual(["prompt a: A", "prompt b: live"]);
  });

  test("a run that ended after history was asked for keeps the stream's text", () => {
    expect(shown(historyOf(3, saved("a", "par")), streamOf(...ran("a", "partial no more")))).toEqual([
      "prompt a: partial no more",
    ]);
  });

  test("the tail of an old run gives way to history", () => {
    const stream = streamOf(token("a", "end"), finish("a"));
    expect(shown(historyOf(stream.seq, saved("a", "start to end")), stream)).toEqual(["prompt a: start to end"]);
  });

  test("the tail of the current run joins its prompt and is marked as partial", () => {
    const turns = mergeTurns(historyOf(1, saved("a", "start")), streamOf(token("a", "end")));
    expect(turns).toMatchObject([{ prompt: "prompt a", whole: false, state: "running" }]);
  });

  test("runs that an edit dropped stay dropped, whenever history was read", () => {
    const stream = streamOf(...ran("b", "B"), ...ran("c", "C"), rebased("d", "b"), ...opening("d"), token("d", "D"));
    const want = ["prompt a: A", "prompt d: D"];
    expect(shown(historyOf(10, saved("a", "A"), saved("b", "B"), saved("c", "C")), stream)).toEqual(want);
    expect(shown(historyOf(stream.seq, saved("a", "A"), saved("d", "")), stream)).toEqual(want);
    expect(shown(historyOf(-1, saved("a", "A"), saved("d", "")), stream)).toEqual(want);
  });

  test("an edit that never ran drops nothing", () => {
    const stream = streamOf(rebased("b", "a"), opening("b")[0] ?? {}, finish("b", { status: "failed" }));
    expect(shown(historyOf(0, saved("a", "A")), stream)).toEqual(["prompt a: A", "prompt b: "]);
  });
});

test("without history, an edit of an older message drops the runs before it", () => {
  expect(shown(undefined, streamOf(...ran("b", "B"), rebased("c", "a"), ...ran("c", "C")))).toEqual(["prompt c: C"]);
});

test("finished turns keep their identity while tokens arrive and when history is read again", () => {
  const stream = streamOf(...ran("b", "B"), ...opening("c"));
  const messages = JSON.stringify([...savedTurn("a", "A"), ...savedTurn("b", "B")]);
  const history = { turns: readHistory(messages), hasEarlier: false, asOfSeq: stream.seq };
  const before = mergeTurns(history, stream);
  const after = mergeTurns(
    { ...history, turns: readHistory(messages, history.turns) },
    apply(stream, { ...token("c", "x"), seq: stream.seq + 1 }),
  );
  expect(after.map((turn, index) => turn === before[index])).toEqual([true, true, false]);
});

test("history pairs calls with results and reads how a turn ended", () => {
  const messages = [
    { role: "assistant", content: [{ type: "text", text: "tail" }], stopReason: "aborted" },
    { role: "user", id: "m", content: "see /tmp/file", liveAgentDisplayContent: "see" },
    { role: "assistant", content: [{ type: "toolCall", id: "t", name: "Read", arguments: {} }, { type: "future" }] },
    { role: "toolResult", toolCallId: "t", content: [{ type: "text", text: "no" }], isError: true },
    { role: "assistant", content: [{ type: "text", text: "Request failed: quota" }], stopReason: "error" },
  ];
  expect(readHistory(JSON.stringify(messages))).toMatchObject([
    { prompt: "", state: "cancelled" },
    {
      prompt: "see",
      state: "failed",
      error: "quota",
      parts: [{ name: "Read", result: { text: "no", isError: true } }],
    },
  ]);
});
