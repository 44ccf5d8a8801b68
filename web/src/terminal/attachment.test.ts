import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { expect, test, vi } from "vitest";
import { TerminalClientFrameSchema, TerminalServerFrameSchema } from "../gen/patchbay/v2/frames_pb";
import type { TerminalStreamFrame } from "../gen/patchbay/v2/terminal_pb";
import type { SocketEvents } from "../link/socket";
import { openWorkspace } from "../testing/workspace";
import { ATTACH_TIMEOUT_MS, Attachment, FULL_SNAPSHOT_BYTES, RETRY_MS, SHORT_SNAPSHOT_BYTES } from "./attachment";
import { TerminalLink } from "./link";

/** The far end of the terminal socket. Every session's output is the alphabet. */
async function setUp() {
  const { gateway } = await openWorkspace();
  const far = { dials: 0, events: undefined as SocketEvents | undefined, frames: [] as TerminalStreamFrame[] };
  const dial = (events: SocketEvents) => {
    far.dials++;
    far.events = events;
    return {
      send(bytes: Uint8Array) {
        const { payload } = fromBinary(TerminalClientFrameSchema, bytes);
        if (payload.case === "frame") far.frames.push(payload.value);
      },
      close() {
        far.events = undefined;
      },
    };
  };
  const link = new TerminalLink(dial, "secret", gateway.link, "agent");
  const send = (payload: object) =>
    far.events?.received(toBinary(TerminalServerFrameSchema, create(TerminalServerFrameSchema, { payload } as never)));
  const span = (start: number, end: number) => ({
    startOffset: BigInt(start),
    endOffset: BigInt(end),
    data: new TextEncoder().encode("abcdefghijklmnopqrstuvwxyz".slice(start, end)),
  });
  const greet = () => send({ case: "hello", value: { ok: true } });
  const view = (sessionId = "s") => {
    const shown = { text: "" };
    const attachment = new Attachment(link, sessionId, "/srv/shop", {
      write: (bytes) => {
        shown.text += new TextDecoder().decode(bytes);
      },
      reset: () => {
        shown.text += "|";
      },
    });
    const reply = (value: object) => send({ case: "frame", value: { streamId: attachment.streamId, ...value } });
    return {
      shown,
      attachment,
      stop: attachment.start(),
      snapshot: (start: number, end: number) => reply({ kind: "snapshot", ...span(start, end) }),
      refuse: (error: string) => reply({ kind: "error", error }),
    };
  };
  const output = (start: number, end: number) =>
    send({ case: "frame", value: { kind: "output", sessionId: "s", ...span(start, end) } });
  const drop = async () => {
    far.events?.closed(1006, "");
    await vi.advanceTimersByTimeAsync(5000);
    greet();
  };
  const first = view();
  greet();
  return { gateway, far, first, view, greet, output, drop };
}

test("output that overtakes or overlaps the snapshot is shown once, in order", async () => {
  const { first, output } = await setUp();
  output(2, 4);
  output(4, 7);
  first.snapshot(0, 5);
  output(6, 9);
  output(0, 3);
  expect(first.shown.text).toBe("abcdefghi");
});

test("a reconnect repeats no byte and skips none, asking for more if the first answer falls short", async () => {
  const { first, far, drop } = await setUp();
  first.snapshot(0, 3);
  await drop();
  first.snapshot(1, 6);
  await drop();
  first.snapshot(8, 10);
  first.snapshot(0, 11);
  expect(first.shown.text).toBe("abcdefghijk");
  const asked = far.frames.map(({ maxBytes }) => maxBytes);
  expect(asked).toEqual([FULL_SNAPSHOT_BYTES, SHORT_SNAPSHOT_BYTES, SHORT_SNAPSHOT_BYTES, FULL_SNAPSHOT_BYTES]);
});

test("a hole in live output is filled from the agent, and only what it has lost resets the screen", async () => {
  const { first, output } = await setUp();
  first.snapshot(0, 2);
  output(4, 6);
  first.snapshot(0, 6);
  expect(first.shown.text).toBe("abcdef");
  output(20, 22);
  first.snapshot(18, 22);
  first.snapshot(18, 23);
  expect(first.shown.text).toBe("abcdef|stuvw");
});

test("views share one socket and one session's output, which only the last to leave ends", async () => {
  const { first, view, far, output } = await setUp();
  const [second, other] = [view(), view("other")];
  first.snapshot(0, 1);
  second.snapshot(0, 2);
  other.snapshot(0, 1);
  output(1, 3);
  expect([first, second, other].map(({ shown }) => shown.text)).toEqual(["abc", "abc", "a"]);
  first.stop();
  second.stop();
  expect(far.frames.filter(({ kind }) => kind === "detach").map(({ sessionId }) => sessionId)).toEqual(["", "s"]);
  other.stop();
  expect([far.dials, far.events]).toEqual([1, undefined]);
});

test("keys are refused, not kept, while the main link is down; a long paste goes in pieces", async () => {
  const { gateway, first, far, greet } = await setUp();
  first.snapshot(0, 1);
  await gateway.reconnect();
  expect(first.attachment.input(new Uint8Array(1))).toBe(false);
  greet();
  first.snapshot(0, 1);
  expect(first.attachment.input(new Uint8Array(20_000))).toBe(true);
  expect(far.frames.filter(({ kind }) => kind === "input").map(({ data }) => data.length)).toEqual([16_384, 3616]);
});

test("an offline agent is asked again, silence redials, and any other refusal is shown", async () => {
  const { first, far, greet } = await setUp();
  first.refuse("desktop agent is offline");
  await vi.advanceTimersByTimeAsync(RETRY_MS);
  expect([far.frames.length, far.dials]).toEqual([2, 1]);
  await vi.advanceTimersByTimeAsync(ATTACH_TIMEOUT_MS + 250);
  expect(far.dials).toBe(2);
  greet();
  first.refuse("terminal session not found: s");
  expect(first.attachment.status.value).toEqual({ state: "refused", reason: "terminal session not found: s" });
});
