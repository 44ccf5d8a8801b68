import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import {
  TerminalClientFrameSchema,
  type TerminalServerFrame,
  TerminalServerFrameSchema,
} from "../gen/patchbay/v2/frames_pb";
import type { TerminalStreamFrame, TerminalStreamFrameSchema } from "../gen/patchbay/v2/terminal_pb";
import { BROWSER_HELLO, type Link } from "../link/link";
import { whenReachable } from "../link/requests";
import type { Dial, Socket } from "../link/socket";
import { type Stop, stopAll } from "../state/store";

const HELLO_TIMEOUT_MS = 10_000;
const FIRST_REDIAL_MS = 250;
const LAST_REDIAL_MS = 5_000;

/** One view of a session. */
export interface Stream {
  readonly streamId: string;
  readonly sessionId: string;
  /** Output may have been missed, and frames can be sent. */
  attach(): void;
  lost(): void;
  receive(frame: TerminalStreamFrame): void;
}

/**
 * The one socket that carries the bytes of all an agent's terminals, open while any has a view. A page cannot
 * see its heartbeat, so it lives and dies with the main link, which has one.
 */
export class TerminalLink {
  private readonly streams = new Set<Stream>();
  private socket: Socket | undefined;
  private greeted = false;
  private redialMs = FIRST_REDIAL_MS;
  private timer: ReturnType<typeof setTimeout> | undefined;
  private stopFollowing: Stop | undefined;

  constructor(
    private readonly dial: Dial,
    private readonly token: string,
    private readonly main: Link,
    private readonly agentId: string,
  ) {}

  add(stream: Stream): Stop {
    this.streams.add(stream);
    if (this.greeted) stream.attach();
    this.stopFollowing ??= stopAll(
      this.main.status.subscribe(() => this.main.live || this.hangUp()),
      whenReachable(this.main, this.agentId, () => (this.socket ? this.attachAll() : this.connect())),
    );
    return () => this.remove(stream);
  }

  send(frame: MessageInitShape<typeof TerminalStreamFrameSchema>): void {
    if (this.greeted) this.write({ case: "frame", value: frame });
  }

  /** Gives up a socket that has stopped answering. */
  redial(): void {
    this.hangUp();
    this.timer = setTimeout(() => this.connect(), this.redialMs);
    this.redialMs = Math.min(this.redialMs * 2, LAST_REDIAL_MS);
  }

  private remove(stream: Stream): void {
    this.streams.delete(stream);
    // Naming the session would stop its output for the page's other views of it too.
    const shared = [...this.streams].some((other) => other.sessionId === stream.sessionId);
    this.send({ kind: "detach", streamId: stream.streamId, sessionId: shared ? "" : stream.sessionId });
    if (this.streams.size > 0) return;
    this.stopFollowing?.();
    this.stopFollowing = undefined;
    this.hangUp();
  }

  private connect(): void {
    this.hangUp();
    this.timer = setTimeout(() => this.redial(), HELLO_TIMEOUT_MS);
    this.socket = this.dial({
      opened: () =>
        this.write({ case: "hello", value: { ...BROWSER_HELLO, token: this.token, agentId: this.agentId } }),
      received: (bytes) => this.receive(bytes),
      closed: () => this.redial(),
    });
  }

  private receive(bytes: Uint8Array): void {
    const payload = decode(bytes);
    if (!payload) {
      this.redial();
    } else if (payload.case === "hello" && payload.value.ok) {
      clearTimeout(this.timer);
      this.greeted = true;
      this.attachAll();
    } else if (payload.case === "frame") {
      const frame = payload.value;
      if (frame.kind === "snapshot") this.redialMs = FIRST_REDIAL_MS;
      for (const stream of this.streams) {
        const addressed =
          frame.kind === "output" ? frame.sessionId === stream.sessionId : frame.streamId === stream.streamId;
        if (addressed) stream.receive(frame);
      }
    }
  }

  private attachAll(): void {
    if (this.greeted) for (const stream of this.streams) stream.attach();
  }

  private hangUp(): void {
    clearTimeout(this.timer);
    this.socket?.close();
    this.socket = undefined;
    this.greeted = false;
    for (const stream of this.streams) stream.lost();
  }

  private write(payload: MessageInitShape<typeof TerminalClientFrameSchema>["payload"]): void {
    this.socket?.send(toBinary(TerminalClientFrameSchema, create(TerminalClientFrameSchema, { payload })));
  }
}

function decode(bytes: Uint8Array): TerminalServerFrame["payload"] | undefined {
  try {
    return fromBinary(TerminalServerFrameSchema, bytes).payload;
  } catch {
    return undefined;
  }
}
