import { create, fromBinary, type MessageInitShape, toBinary } from "@bufbuild/protobuf";
import { WebClientFrameSchema, type WebServerFrame, WebServerFrameSchema } from "../gen/patchbay/v2/frames_pb";
import { ClientRole, type ServerHello } from "../gen/patchbay/v2/link_pb";
import { t } from "../i18n/t";
import { Signal, type Stop, Store } from "../state/store";
import { RequestError } from "./errors";
import { readScopes, type Scope } from "./scopes";
import type { Dial, Socket } from "./socket";
import { keepByteOrderMarks } from "./text";

keepByteOrderMarks();

export type LinkStatus =
  { state: "connecting" } | { state: "live" } | { state: "retrying" } | { state: "refused"; reason: string };

export type ClientPayload = NonNullable<MessageInitShape<typeof WebClientFrameSchema>["payload"]>;

export const BROWSER_HELLO = { protocolVersion: 2, role: ClientRole.BROWSER, clientName: "patchbay-web" };

const HELLO_TIMEOUT_MS = 10_000;
const REQUEST_TIMEOUT_MS = 30_000;
/** How long a doubted link has to show that it is alive. */
const PROBE_TIMEOUT_MS = 2_000;
/** A link that answers sooner than this costs no second socket. */
const SPARE_DELAY_MS = 100;
/** 64 kbit/s. A request's timeout grows by the time that it takes to send at this rate. */
const SLOW_UPLINK_BYTES_PER_SECOND = 8 * 1024;
/** Browsers hand a backlog to the network in large steps, so a working link can seem to stand still this long. */
const BACKLOG_STALL_MS = 10_000;
const FIRST_REDIAL_MS = 250;
const LAST_REDIAL_MS = 5_000;
/** A link that ends sooner keeps the backoff, so a gateway that hangs up at once is not hammered. */
const STABLE_LINK_MS = 5_000;
const DEFAULT_HEARTBEAT_SECONDS = 15;
const CLOSE_UNAUTHORIZED = 4401;
const CLOSE_TRY_LATER = 1013;
const THROTTLED_REASON = "too many failed sign-ins";

type Timer = ReturnType<typeof setTimeout>;

interface Pending {
  resolve(frame: WebServerFrame): void;
  reject(error: RequestError): void;
  timer: Timer;
}

/** The browser's link to the gateway. It redials until it is stopped or its token is refused. */
export class Link {
  readonly status = new Store<LinkStatus>({ state: "connecting" });
  /** What the token allows; nothing before the first hello. */
  readonly scopes = new Store<ReadonlySet<Scope>>(new Set());
  /** True while a live link is late in showing that it still is. */
  readonly doubted = new Store(false);
  /** Frames that answer no request. */
  readonly pushes = new Signal<WebServerFrame>();
  /**
   * Lets a request go out right behind a hello, which saves it a round trip. If the same request
   * is made as soon as the link is live, it gets that answer; so it must be one that changes nothing.
   */
  readonly opening = new Signal<(agentId: string, payload: ClientPayload) => void>();

  /** The id of each request that went with the hello, by its bytes. Valid until the frame after the hello. */
  private readonly sentAhead = new Map<string, string>();
  private socket: Socket | undefined;
  private readonly pending = new Map<string, Pending>();
  private requestCount = 0;
  private redialMs = FIRST_REDIAL_MS;
  private silenceMs = HELLO_TIMEOUT_MS;
  private maxFrameBytes = 0;
  private dialledAt = 0;
  /** With a socket, when to give it up; without one, when to dial. */
  private timer: Timer | undefined;
  /** The request whose answer would clear a doubt. Other frames may have lain in a buffer since before the link died. */
  private probeId = "";
  /** Dialled during a doubt, so that a dead link costs no waiting. It takes over if it is greeted first. */
  private spare: Socket | undefined;

  constructor(
    private readonly dial: Dial,
    private readonly token: string,
  ) {}

  get live(): boolean {
    return this.status.value.state === "live";
  }

  start(): Stop {
    this.connect();
    return () => this.hangUp({ state: "connecting" });
  }

  /** Calls the listener now if the link is live, and each time it becomes so. */
  whenLive(listener: () => void): Stop {
    if (this.live) listener();
    return this.status.subscribe(() => {
      if (this.live) listener();
    });
  }

  /** Makes sure of the link without waiting for a timer: after sleep, a change of network or a late reply. */
  check(): void {
    if (this.live) {
      this.probe();
    } else if (this.socket ? Date.now() - this.dialledAt > PROBE_TIMEOUT_MS : this.status.value.state === "retrying") {
      this.redialMs = FIRST_REDIAL_MS;
      this.connect();
    }
  }

  /** Resolves to the reply, or rejects with a RequestError. */
  request(agentId: string, payload: ClientPayload, timeoutMs = REQUEST_TIMEOUT_MS): Promise<WebServerFrame> {
    return new Promise((resolve, reject) => {
      if (!this.live) throw new RequestError("unanswered", t("Not connected to the gateway."));
      const aheadId = this.claimSentAhead(agentId, payload);
      const requestId = aheadId ?? `r${++this.requestCount}`;
      const bytes = encode(requestId, agentId, payload);
      if (this.maxFrameBytes > 0 && bytes.length > this.maxFrameBytes) {
        throw new RequestError(
          "gateway",
          t("The gateway takes requests of at most {maxFrameBytes} bytes.", { maxFrameBytes: this.maxFrameBytes }),
        );
      }
      const sendingMs = Math.floor((this.unsentBytes + bytes.length) / SLOW_UPLINK_BYTES_PER_SECOND) * 1000;
      const timer = setTimeout(() => {
        this.pending.delete(requestId);
        reject(new RequestError("unanswered", t("No answer came in time.")));
        this.check();
      }, timeoutMs + sendingMs);
      this.pending.set(requestId, { resolve, reject, timer });
      if (!aheadId) this.socket?.send(bytes);
    });
  }

  private get unsentBytes(): number {
    return this.socket?.unsent() ?? 0;
  }

  private claimSentAhead(agentId: string, payload: ClientPayload): string | undefined {
    // While there is a spare, they are its requests and not this socket's.
    if (this.sentAhead.size === 0 || this.spare) return undefined;
    const key = encode("", agentId, payload).join();
    const requestId = this.sentAhead.get(key);
    this.sentAhead.delete(key);
    return requestId;
  }

  private connect(): void {
    this.use(this.open());
  }

  private use(socket: Socket): void {
    this.socket?.close();
    this.socket = socket;
    this.dialledAt = Date.now();
    this.setTimer(HELLO_TIMEOUT_MS, () => this.redialLater());
  }

  private open(): Socket {
    const socket = this.dial({
      opened: () => {
        socket.send(encode("hello", "", { case: "hello", value: { ...BROWSER_HELLO, token: this.token } }));
        this.sentAhead.clear();
        this.opening.emit((agentId, payload) => {
          const requestId = `r${++this.requestCount}`;
          this.sentAhead.set(encode("", agentId, payload).join(), requestId);
          socket.send(encode(requestId, agentId, payload));
        });
      },
      received: (bytes) => {
        if (socket === this.spare) this.replace();
        this.receive(bytes);
      },
      closed: (code, reason) => {
        const throttled = code === CLOSE_TRY_LATER && reason === THROTTLED_REASON;
        if (socket === this.spare) this.dropSpare();
        else if (code === CLOSE_UNAUTHORIZED || throttled) this.hangUp({ state: "refused", reason });
        else if (this.spare) this.replace();
        else this.redialLater();
      },
    });
    return socket;
  }

  /** Gives up a doubted link for the spare, or for a new one. */
  private replace(): void {
    const { spare } = this;
    this.spare = undefined;
    this.hangUp({ state: "retrying" });
    this.use(spare ?? this.open());
  }

  private receive(bytes: Uint8Array): void {
    const frame = decode(bytes);
    if (!frame) {
      this.redialLater();
    } else if (frame.payload.case === "hello") {
      this.greeted(frame.payload.value);
    } else if (this.live) {
      if (!this.spare) this.sentAhead.clear();
      if (this.probeId && frame.requestId === this.probeId) this.endDoubt();
      if (!this.probeId) this.heard();
      if (frame.payload.case === "ping") {
        this.socket?.send(encode("", "", { case: "pong", value: { timestamp: frame.payload.value.timestamp } }));
      } else if (frame.requestId) {
        this.settle(frame);
      } else {
        this.pushes.emit(frame);
      }
    }
  }

  private greeted(hello: ServerHello): void {
    const scopes = readScopes(hello);
    if (!hello.ok || !scopes.has("read")) {
      this.hangUp({ state: "refused", reason: hello.ok ? t("this page needs the read scope") : hello.message });
      return;
    }
    this.scopes.set(scopes);
    // Two missed heartbeats and a margin.
    this.silenceMs = (2 * (hello.heartbeatPeriodSeconds || DEFAULT_HEARTBEAT_SECONDS) + 5) * 1000;
    this.maxFrameBytes = Number(hello.maxMessageBytes);
    this.heard();
    this.status.set({ state: "live" });
  }

  private settle(frame: WebServerFrame): void {
    const pending = this.pending.get(frame.requestId);
    if (!pending) return;
    this.pending.delete(frame.requestId);
    clearTimeout(pending.timer);
    if (frame.payload.case === "localError") pending.reject(new RequestError("gateway", frame.payload.value.message));
    else pending.resolve(frame);
  }

  private heard(): void {
    this.setTimer(this.silenceMs, () => this.redialLater());
  }

  private probe(): void {
    if (this.probeId) return;
    this.probeId = `probe${++this.requestCount}`;
    // The protocol has no ping for browsers; any answer to this will do.
    this.socket?.send(encode(this.probeId, "", { case: "chatActivities", value: {} }));
    this.awaitProbe();
  }

  /** The probe waits behind whatever is still being sent, so a backlog that shrinks is a sign of life too. */
  private awaitProbe(): void {
    const backlog = this.unsentBytes;
    if (backlog < SLOW_UPLINK_BYTES_PER_SECOND) this.setTimer(SPARE_DELAY_MS, () => this.doubt());
    else this.setTimer(BACKLOG_STALL_MS, () => (this.unsentBytes < backlog ? this.awaitProbe() : this.doubt()));
  }

  private doubt(): void {
    this.spare = this.open();
    this.doubted.set(true);
    this.setTimer(PROBE_TIMEOUT_MS - SPARE_DELAY_MS, () => this.replace());
  }

  private endDoubt(): void {
    this.probeId = "";
    this.dropSpare();
    this.doubted.set(false);
  }

  private dropSpare(): void {
    if (!this.spare) return;
    this.spare.close();
    this.spare = undefined;
    this.sentAhead.clear();
  }

  private redialLater(): void {
    if (this.live && Date.now() - this.dialledAt >= STABLE_LINK_MS) this.redialMs = FIRST_REDIAL_MS;
    this.hangUp({ state: "retrying" });
    this.setTimer(this.redialMs * (0.5 + Math.random() / 2), () => this.connect());
    this.redialMs = Math.min(this.redialMs * 2, LAST_REDIAL_MS);
  }

  private hangUp(status: LinkStatus): void {
    clearTimeout(this.timer);
    this.endDoubt();
    this.socket?.close();
    this.socket = undefined;
    for (const pending of this.pending.values()) {
      clearTimeout(pending.timer);
      pending.reject(new RequestError("unanswered", t("The connection to the gateway was lost.")));
    }
    this.pending.clear();
    this.status.set(status);
  }

  private setTimer(delayMs: number, fire: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(fire, delayMs);
  }
}

function encode(requestId: string, agentId: string, payload: ClientPayload): Uint8Array<ArrayBuffer> {
  return toBinary(WebClientFrameSchema, create(WebClientFrameSchema, { requestId, agentId, payload }));
}

function decode(bytes: Uint8Array): WebServerFrame | undefined {
  try {
    return fromBinary(WebServerFrameSchema, bytes);
  } catch {
    return undefined;
  }
}
