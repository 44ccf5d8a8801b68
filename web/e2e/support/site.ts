import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { text } from "node:stream/consumers";
import { createServer as createVite } from "vite";
import { WebSocketServer } from "ws";
import { listen } from "./listen";

export interface Site {
  url: string;
  stop(): unknown;
}

const DOT = `<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>`;

/** An app that expects to be at "/", with the headers that a careful one sends. */
export async function startApp(name: string): Promise<Site> {
  const files: Record<string, [type: string, body: string]> = {
    "/": ["text/html", `<!doctype html><head><link rel="stylesheet" href="/app.css"></head><h1>${name}</h1>`],
    "/app.css": ["text/css", `@import "/colors.css";`],
    "/colors.css": ["text/css", "h1 { color: rgb(1, 2, 3) }"],
    "/outer.js": ["text/javascript", `export { inner } from "/inner.js";`],
    "/inner.js": ["text/javascript", `export const inner = "imported";`],
    "/events": ["text/event-stream", "data: streamed\n\n"],
    "/dot.svg": ["image/svg+xml", DOT],
  };
  const server = createServer(async (request, response) => {
    response.setHeader("Content-Security-Policy", "script-src 'self'");
    response.setHeader("Cross-Origin-Opener-Policy", "same-origin");
    response.setHeader("Cross-Origin-Resource-Policy", "same-origin");
    if (request.url === "/login") {
      return void response.writeHead(302, { "Set-Cookie": "session=1; Path=/; HttpOnly", Location: "/" }).end();
    }
    const echo = [request.method, request.url, await text(request), request.headers.cookie].filter(Boolean).join(" ");
    const [type, body] = files[request.url ?? ""] ?? ["text/plain", echo];
    response.writeHead(200, { "Content-Type": type }).end(body);
  });
  new WebSocketServer({ server }).on("connection", (socket, request) => socket.send(`socket at ${request.url}`));
  return { url: `http://127.0.0.1:${await listen(server)}`, stop: () => server.close().closeAllConnections() };
}

/** A real Vite dev server. Its page shows the text last given to `edit`. */
export async function startVite(root: string): Promise<Site & { edit(text: string): void }> {
  const write = (name: string, content: string): void => {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  };
  const edit = (text: string): void =>
    write("text.js", `document.querySelector("h1").textContent = "${text}"; import.meta.hot.accept();`);
  write(
    "index.html",
    `<!doctype html><head></head><h1></h1><input><script src="/classic.js"></script><script type="module" src="/main.js"></script>`,
  );
  write("public/classic.js", `document.title = "classic";`);
  write("main.js", `import "./text.js";`);
  edit("first");
  const vite = await createVite({
    root,
    configFile: false,
    logLevel: "silent",
    server: { host: "127.0.0.1", port: 0 },
  });
  await vite.listen();
  return { url: new URL(vite.resolvedUrls?.local[0] ?? "").origin, edit, stop: () => vite.close() };
}
