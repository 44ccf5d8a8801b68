import { connect, createServer, type Socket } from "node:net";
import type { Page } from "@playwright/test";
import { listen } from "./listen";

const PACKET_BYTES = 1400;
/** The headers of IP and TCP. */
const PACKET_OVERHEAD_BYTES = 52;

/** One direction of a line, which all its connections share. */
class Lane {
  bytes = 0;
  bitsPerSecond = Number.POSITIVE_INFINITY;
  delayMs = 0;
  private freeAt = 0;
  private arrivals = Promise.resolve();

  carry(size: number, notBefore: number, arrive: () => void): void {
    this.bytes += size;
    const sendingMs = ((size + PACKET_OVERHEAD_BYTES) * 8000) / this.bitsPerSecond;
    this.freeAt = Math.max(this.freeAt, notBefore, performance.now()) + sendingMs;
    const due = this.freeAt + this.delayMs;
    this.arrivals = this.arrivals.then(async () => {
      if (due > performance.now()) await new Promise((resolve) => setTimeout(resolve, due - performance.now()));
      arrive();
    });
  }
}

/** A phone's line to the gateway, as a TCP proxy on loopback that can be slow, or die without a word. */
export class PhoneLine {
  readonly down = new Lane();
  private readonly up = new Lane();
  private readonly sockets = new Set<Socket>();
  private readonly dead = new WeakSet<Socket>();
  private gatewayPort = 0;
  private readonly server = createServer({ noDelay: true }, (browser) => this.accept(browser));

  /** The sign-in URL by way of this line. */
  async reach(signInUrl: string): Promise<string> {
    const url = new URL(signInUrl);
    this.gatewayPort = Number(url.port);
    url.port = String(await listen(this.server));
    return url.href;
  }

  throttle(kilobitsPerSecond: number, roundTripMs: number): void {
    for (const lane of [this.up, this.down])
      Object.assign(lane, { bitsPerSecond: kilobitsPerSecond * 1000, delayMs: roundTripMs / 2 });
  }

  /** The open connections carry nothing more, not even their end. New ones work. */
  die(): void {
    for (const socket of this.sockets) this.dead.add(socket);
  }

  stop(): void {
    for (const socket of this.sockets) socket.destroy();
    this.server.close();
  }

  private accept(browser: Socket): void {
    const gateway = connect({ port: this.gatewayPort, host: "127.0.0.1", noDelay: true });
    // On loopback a connection opens at once; on a real line its handshake takes a round trip.
    const openAt = performance.now() + this.up.delayMs + this.down.delayMs;
    this.join(browser, gateway, this.up, openAt);
    this.join(gateway, browser, this.down, openAt);
  }

  private join(from: Socket, to: Socket, lane: Lane, openAt: number): void {
    this.sockets.add(from);
    from.on("error", () => from.destroy());
    from.on("close", () => this.dead.has(from) || lane.carry(0, openAt, () => to.end()));
    from.on("data", (data: Buffer) => {
      for (let at = 0; at < data.length && !this.dead.has(from); at += PACKET_BYTES) {
        const packet = data.subarray(at, at + PACKET_BYTES);
        lane.carry(packet.length, openAt, () => to.writable && to.write(packet));
      }
    });
  }
}

/** Playwright's tabs always count as visible, so this tells the page otherwise. */
export function setVisibility(page: Page, state: DocumentVisibilityState): Promise<void> {
  return page.evaluate((value) => {
    Object.defineProperty(document, "visibilityState", { value, configurable: true });
    document.dispatchEvent(new Event("visibilitychange"));
  }, state);
}
