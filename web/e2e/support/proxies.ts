import { createServer as createHttpServer, request as httpRequest } from "node:http";
import { connect, createServer, type Socket } from "node:net";
import { listen } from "./listen";

/** A name that the test browser resolves to loopback. Pages from it are not a secure context. */
export const LAN_HOST = "patchbay.test";

interface Line {
  browser: Socket;
  gateway: Socket;
}

/** The network between a browser and the gateway, as a TCP proxy that the test can break. */
export class Network {
  private readonly lines = new Set<Line>();
  private down = false;
  private gatewayPort = 0;
  private readonly server = createServer((browser) => this.accept(browser));

  /** The sign-in URL by way of this network. */
  async reach(signInUrl: string): Promise<string> {
    const url = new URL(signInUrl);
    this.gatewayPort = Number(url.port);
    url.port = String(await listen(this.server));
    return url.href;
  }

  /** Breaks every connection and refuses new ones. */
  cut(): void {
    this.down = true;
    for (const { browser } of this.lines) browser.destroy();
  }

  restore(): void {
    this.down = false;
  }

  /** Open connections stay open, but nothing more reaches the browser. New ones work. */
  swallowReplies(): void {
    for (const { browser, gateway } of this.lines) gateway.unpipe(browser).resume();
  }

  stop(): void {
    this.cut();
    this.server.close();
  }

  private accept(browser: Socket): void {
    if (this.down) {
      browser.destroy();
      return;
    }
    const line = { browser, gateway: connect(this.gatewayPort, "127.0.0.1") };
    this.lines.add(line);
    join(browser, line.gateway);
    browser.on("close", () => this.lines.delete(line));
  }
}

function join(one: Socket, other: Socket): void {
  one.pipe(other).pipe(one);
  one.on("error", () => one.destroy()).on("close", () => other.destroy());
  other.on("error", () => other.destroy()).on("close", () => one.destroy());
}

/** A reverse proxy that serves the gateway beneath `prefix`, and nothing else. */
export async function serveBeneath(prefix: string, gatewayPort: number): Promise<{ port: number; stop(): void }> {
  const inner = (url = ""): string | undefined => (url.startsWith(`${prefix}/`) ? url.slice(prefix.length) : undefined);
  const server = createHttpServer((request, response) => {
    const path = inner(request.url);
    if (!path) return void response.writeHead(404).end();
    const { method, headers } = request;
    const onward = httpRequest({ host: "127.0.0.1", port: gatewayPort, path, method, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers));
    });
    request.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("upgrade", (request, browser: Socket) => {
    const path = inner(request.url);
    if (!path) return void browser.destroy();
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${value}\r\n`);
    const gateway = connect(gatewayPort, "127.0.0.1");
    gateway.write(`GET ${path} HTTP/1.1\r\n${headers.join("")}\r\n`);
    join(browser, gateway);
  });
  return { port: await listen(server), stop: () => server.close().closeAllConnections() };
}
