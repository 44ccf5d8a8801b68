import type { TerminalStreamFrame } from "../gen/patchbay/v2/terminal_pb";
import { randomId } from "../state/id";
import { Store } from "../state/store";
import type { Stream, TerminalLink } from "./link";

/** Some agents do not answer an attach that fails. */
export const ATTACH_TIMEOUT_MS = 15_000;
export const RETRY_MS = 500;
/** A first look takes all the scrollback that an agent is likely to have; a return, little, unless it missed more. */
export const FULL_SNAPSHOT_BYTES = 1024 * 1024;
export const SHORT_SNAPSHOT_BYTES = 64 * 1024;
const MAX_INPUT_BYTES = 16 * 1024;
const AGENT_OFFLINE = "desktop agent is offline";

export interface Size {
  cols: number;
  rows: number;
}

/** Where a session's output goes, each byte once and in order. */
export interface Sink {
  /** `replayed` bytes are from before now, so the questions that they ask a terminal are no longer open. */
  write(bytes: Uint8Array, replayed: boolean): void;
  /** What follows does not continue what came before. */
  reset(): void;
}

export type AttachmentStatus = { state: "waiting" | "live" } | { state: "refused"; reason: string };

/** One view's place in a session's output. Offsets let it go on across reconnects with nothing repeated or skipped. */
export class Attachment implements Stream {
  readonly streamId = randomId();
  readonly status = new Store<AttachmentStatus>({ state: "waiting" });

  /** The offset of the first byte that the sink has not had. */
  private next: bigint | undefined;
  /** Output that has overtaken the snapshot; undefined unless one is awaited. */
  private early: TerminalStreamFrame[] | undefined;
  private askedBytes = 0;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly link: TerminalLink,
    readonly sessionId: string,
    private readonly projectPathKey: string,
    private readonly sink: Sink,
  ) {}

  start(): () => void {
    const remove = this.link.add(this);
    return () => {
      remove();
      clearTimeout(this.timer);
    };
  }

  /** Reports whether it was sent. Keys are never kept for later, when the screen may ask something else. */
  input(bytes: Uint8Array): boolean {
    if (this.status.value.state !== "live") return false;
    for (let at = 0; at < bytes.length; at += MAX_INPUT_BYTES) {
      this.send({ kind: "input", data: bytes.subarray(at, at + MAX_INPUT_BYTES) });
    }
    return true;
  }

  resize(size: Size): void {
    if (this.status.value.state === "live") this.send({ kind: "resize", ...size });
  }

  attach(maxBytes = this.next === undefined ? FULL_SNAPSHOT_BYTES : SHORT_SNAPSHOT_BYTES): void {
    this.early ??= [];
    this.askedBytes = maxBytes;
    this.setTimer(ATTACH_TIMEOUT_MS, () => this.link.redial());
    this.send({ kind: "attach", maxBytes });
  }

  lost(): void {
    clearTimeout(this.timer);
    this.early = undefined;
    if (this.status.value.state === "live") this.status.set({ state: "waiting" });
  }

  receive(frame: TerminalStreamFrame): void {
    if (frame.kind === "snapshot") this.takeSnapshot(frame);
    else if (frame.kind === "error") this.refused(frame.error);
    else if (frame.kind !== "output") return;
    else if (this.early) this.early.push(frame);
    else if (this.status.value.state !== "live") return;
    else if (this.misses(frame)) this.catchUp(frame);
    else this.take(frame, false);
  }

  private takeSnapshot(snapshot: TerminalStreamFrame): void {
    const { early } = this;
    if (!early) return;
    if (this.misses(snapshot) && this.askedBytes < FULL_SNAPSHOT_BYTES) {
      this.attach(FULL_SNAPSHOT_BYTES);
      return;
    }
    clearTimeout(this.timer);
    this.early = undefined;
    this.take(snapshot, true);
    for (const frame of early) this.take(frame, false);
    this.status.set({ state: "live" });
  }

  /** The agent may still have what did not arrive. */
  private catchUp(frame: TerminalStreamFrame): void {
    this.early = [frame];
    this.attach();
  }

  private misses({ startOffset }: TerminalStreamFrame): boolean {
    return this.next !== undefined && startOffset > this.next;
  }

  private take(frame: TerminalStreamFrame, replayed: boolean): void {
    if (this.misses(frame)) {
      this.sink.reset();
      this.next = undefined;
    }
    this.next ??= frame.startOffset;
    if (frame.endOffset <= this.next) return;
    this.sink.write(frame.data.subarray(Number(this.next - frame.startOffset)), replayed);
    this.next = frame.endOffset;
  }

  private refused(reason: string): void {
    if (reason === AGENT_OFFLINE) {
      this.lost();
      this.setTimer(RETRY_MS, () => this.attach());
    } else if (this.early) {
      this.lost();
      this.status.set({ state: "refused", reason });
    }
  }

  private send(frame: { kind: string; data?: Uint8Array; maxBytes?: number } & Partial<Size>): void {
    this.link.send({
      ...frame,
      streamId: this.streamId,
      sessionId: this.sessionId,
      projectPathKey: this.projectPathKey,
    });
  }

  private setTimer(delayMs: number, fire: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(fire, delayMs);
  }
}
