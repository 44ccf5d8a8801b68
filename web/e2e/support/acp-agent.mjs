// An ACP agent for tests. The first word of a prompt says what it does:
//   run COMMAND       asks to run the command (and runs nothing)
//   edit              asks to change a file
//   ask               asks where to deploy, and repeats the answers
//   write PATH TEXT   writes the file, with TEXT as its one line
//   serve             leaves a command running
//   context           tells its folder, and the files that came with the prompt
//   crash             exits
// Any other prompt is echoed.

import { spawn } from "node:child_process";
import { openSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join } from "node:path";
import { createInterface } from "node:readline";

const OPTIONS = [
  { optionId: "yes", name: "Allow", kind: "allow_once" },
  { optionId: "no", name: "Reject", kind: "reject_once" },
];

const TARGETS = [
  { const: "staging", title: "Staging", description: "Only the team sees it" },
  { const: "live", title: "Production" },
];
const FORM = {
  type: "object",
  required: ["target"],
  properties: {
    target: { type: "string", title: "Where should it go?", default: "staging", oneOf: TARGETS },
    note: { type: "string", title: "A note for the changelog" },
  },
};

const folders = new Map();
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

/** The verbs that act without asking. Each returns what to say. */
const DEEDS = {
  write(cwd, [path, ...words]) {
    writeFileSync(join(cwd, path), `${words.join(" ")}\n`);
    return `Wrote ${path}.`;
  },
  serve(cwd) {
    const log = openSync(join(homedir(), "server.log"), "w");
    const script = "console.log('\\x1b[32mlistening\\x1b[0m'); setTimeout(() => {}, 120_000)";
    const { pid } = spawn(process.execPath, ["-e", script], { cwd, stdio: ["ignore", log, log] });
    return `Started ${pid}.`;
  },
  context(cwd, _, prompt) {
    const links = prompt.filter(({ type }) => type === "resource_link");
    const files = links.map(({ name, uri }) => `${name} has ${readFileSync(new URL(uri)).length} bytes.`);
    return [`In ${basename(cwd)}.`, ...files].join(" ");
  },
};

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
  if (verb === "ask") {
    const form = { sessionId, mode: "form", message: "Ready to deploy.", requestedSchema: FORM };
    say(JSON.stringify((await ask("elicitation/create", form)).content ?? null));
    return { stopReason: "end_turn" };
  }
  const tool = toolFor(verb, words.join(" "));
  if (!tool) {
    say(Object.hasOwn(DEEDS, verb) ? DEEDS[verb](folders.get(sessionId), words, prompt) : `You said: ${text}`);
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
  "session/new": ({ cwd }) => {
    const sessionId = `session-${++lastId}`;
    folders.set(sessionId, cwd);
    return { sessionId };
  },
  "session/prompt": answer,
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) replies.get(id)?.(result);
  else if (methods[method]) send({ id, result: await methods[method](params) });
  else if (id !== undefined) send({ id, error: { code: -32601, message: "method not found" } });
});
