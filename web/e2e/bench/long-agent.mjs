// An ACP agent with one session, of 5,000 messages. It answers any prompt with 4,000 tokens, 200 a second.

import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { passage } from "./passage.mjs";

const TURNS = 2500;
const TOKENS = 4000;
const TOKEN_MS = 5;
const TOKEN_LENGTH = 4;

const sessionId = "long";
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const chunk = (role, text) => {
  const update = { sessionUpdate: `${role}_message_chunk`, content: { type: "text", text } };
  send({ method: "session/update", params: { sessionId, update } });
};

const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { loadSession: true, sessionCapabilities: { list: {} } },
  }),
  "session/list": () => ({ sessions: [{ sessionId, cwd: process.argv[2], title: "A long one" }] }),
  "session/new": () => ({ sessionId: "another" }),
  "session/load": () => {
    for (let n = 1; n <= TURNS; n++) {
      chunk("user", `Why does step ${n} fail?`);
      chunk("agent", `${passage(n)}That settles **step ${n}**.`);
    }
    return {};
  },
  "session/prompt": async () => {
    const text = Array.from({ length: TOKENS / 100 }, (_, n) => passage(n)).join("");
    const began = performance.now();
    for (let n = 0; n < TOKENS; n++) {
      const early = began + n * TOKEN_MS - performance.now();
      if (early > 0) await sleep(early);
      chunk("agent", text.slice(n * TOKEN_LENGTH, (n + 1) * TOKEN_LENGTH));
    }
    chunk("agent", "\n\nThe last token.");
    return { stopReason: "end_turn" };
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (methods[method]) send({ id, result: await methods[method](params) });
  else if (id !== undefined) send({ id, error: { code: -32601, message: "method not found" } });
});
