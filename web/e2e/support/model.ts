import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import { expect } from "@playwright/test";
import { listen } from "./listen";

interface ChatRequest {
  model: string;
  messages: { role: string; content: string }[];
}

/** One request to the model. The test decides what it answers, and when. */
export class Completion {
  closed = false;

  constructor(
    readonly request: ChatRequest,
    readonly authorization: string | undefined,
    private readonly response: ServerResponse,
  ) {
    response.on("close", () => {
      this.closed = true;
    });
  }

  get prompts(): string[] {
    return this.request.messages.filter(({ role }) => role === "user").map(({ content }) => content);
  }

  think(text: string): void {
    this.event({ delta: { reasoning_content: text } });
  }

  say(text: string): void {
    this.event({ delta: { content: text } });
  }

  end(text = ""): void {
    this.event({ delta: { content: text }, finish_reason: "stop" });
    this.response.end("data: [DONE]\n\n");
  }

  fail(message: string): void {
    this.response.writeHead(400, { "content-type": "application/json" }).end(JSON.stringify({ error: { message } }));
  }

  private event(choice: object): void {
    if (!this.response.headersSent) this.response.writeHead(200, { "content-type": "text/event-stream" });
    this.response.write(`data: ${JSON.stringify({ choices: [{ index: 0, ...choice }] })}\n\n`);
  }
}

/** An OpenAI-style server on loopback. */
export class ScriptedModel {
  url = "";
  readonly completions: Completion[] = [];
  private taken = 0;
  private readonly server = createServer((request, response) => this.serve(request, response));

  async start(): Promise<void> {
    this.url = `http://127.0.0.1:${await listen(this.server)}/v1`;
  }

  /** Waits for the next request. */
  async next(): Promise<Completion> {
    await expect.poll(() => this.completions.length, { intervals: [20] }).toBeGreaterThan(this.taken);
    return this.completions[this.taken++] as Completion;
  }

  stop(): void {
    this.server.close().closeAllConnections();
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (request.url === "/v1/models") {
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ data: [{ id: "large" }, { id: "small" }] }));
    } else if (request.url === "/v1/chat/completions") {
      this.completions.push(
        new Completion((await json(request)) as ChatRequest, request.headers.authorization, response),
      );
    } else {
      response.writeHead(404).end();
    }
  }
}
