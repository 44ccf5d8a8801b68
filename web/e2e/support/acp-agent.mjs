// An ACP agent for tests. The first word of a prompt says what it does:
//   run COMMAND   asks to run the command (and runs nothing)
//   edit          asks to change a file
//   crash         exits
// Any other prompt is echoed.

import { createInterface } from "node:readline";

const OPTIONS = [
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "no", name: "Reject", kind: "reject_once" },
];

const replies = new Map();
let lastId = 0;

function send(message) {
  process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
}

function ask(method, params) {
  send({ id: ++lastId, method, params });
  return new Promise((resolve) => replies.set(lastId, resolve));
}

function toolFor(verb, rest) {
  if (verb === "run") return { kind: "execute", title: rest, rawInput: { command: rest } };
  if (verb !== "edit") return undefined;
  const diff = { type: "diff", path: "config.ini", oldText: "[net]\nretries = 1\n", newText: "[net]\nretries = 5\n" };
  return { kind: "edit", title: "Edit config.ini", content: [diff] };
}

async function answer({ sessionId, prompt }) {
  const update = (sessionUpdate, fields) =>
    send({ method: "session/update", params: { sessionId, update: { sessionUpdate, ...fields } } });
  const say = (text) => update("agent_message_chunk", { content: { type: "text", text } });
  const text = prompt.at(-1).text;
  const [verb, ...words] = text.split(" ");
  if (verb === "crash") {
    process.stderr.write("the scripted agent gave up\n", () => process.exit(3));
    return new Promise(() => {});
  }
  const tool = toolFor(verb, words.join(" "));
  if (!tool) {
    say(`You said: ${text}`);
    return { stopReason: "end_turn" };
  }

  const toolCall = { toolCallId: `call-${process.pid}-${++lastId}`, status: "pending", ...tool };
  update("agent_thought_chunk", { content: { type: "text", text: "This needs a tool." } });
  update("tool_call", toolCall);
  const { outcome } = await ask("session/request_permission", { sessionId, toolCall, options: OPTIONS });
  if (outcome.outcome === "cancelled") return { stopReason: "cancelled" };
  const allowed = outcome.optionId === "yes";
  const output = allowed ? `${"a line of output\n".repeat(30)}the last line` : "rejected";
  const content = [{ type: "content", content: { type: "text", text: output } }];
  update("tool_call_update", { toolCallId: toolCall.toolCallId, status: allowed ? "completed" : "failed", content });
  say(allowed ? "It was allowed." : "It was rejected.");
  return { stopReason: "end_turn" };
}

const methods = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: {}, authMethods: [] }),
  "session/new": () => ({ sessionId: `session-${++lastId}` }),
  "session/prompt": answer,
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) replies.get(id)?.(result);
  else if (methods[method]) send({ id, result: await methods[method](params) });
  else if (id !== undefined) send({ id, error: { code: -32601, message: "method not found" } });
});
