// An ACP agent that keeps its sessions in ~/sessions.json, and has slash commands and modes.
//   plan      reports a plan, and asks for approval half-way through it
// Any other prompt is answered with the mode and the session's earlier prompts.

import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

const FILE = join(homedir(), "sessions.json");
const MODES = [
  { id: "ask", name: "Ask first" },
  { id: "plan", name: "Plan only" },
];
const COMMANDS = [
  { name: "compact", description: "Shorten the conversation so far" },
  { name: "review", description: "Look for bugs in the working tree" },
];

const stored = () => (existsSync(FILE) ? JSON.parse(readFileSync(FILE, "utf8")) : []);
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const update = (sessionUpdate, fields) =>
  send({ method: "session/update", params: { sessionId: session.sessionId, update: { sessionUpdate, ...fields } } });
const chunk = (role, text) => update(`${role}_message_chunk`, { content: { type: "text", text } });

let session;
let mode = "ask";
let decided;

function opened() {
  setTimeout(() => update("available_commands_update", { availableCommands: COMMANDS }));
  return { sessionId: session.sessionId, modes: { currentModeId: mode, availableModes: MODES } };
}

async function followPlan() {
  const plan = (...states) => {
    const steps = ["Read the code", "Run the tests"];
    update("plan", { entries: steps.map((content, i) => ({ content, priority: "medium", status: states[i] })) });
  };
  plan("completed", "in_progress");
  const toolCall = { toolCallId: "1", kind: "execute", title: "npm test", rawInput: { command: "npm test" } };
  const options = [{ optionId: "yes", name: "Allow", kind: "allow_once" }];
  send({
    id: "ask",
    method: "session/request_permission",
    params: { sessionId: session.sessionId, toolCall, options },
  });
  await new Promise((resolve) => {
    decided = resolve;
  });
  plan("completed", "completed");
  return "All done.";
}

const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { loadSession: true, sessionCapabilities: { list: {} } },
  }),
  "session/list": () => ({ sessions: stored() }),
  "session/new": ({ cwd }) => {
    session = { sessionId: `session-${process.pid}`, cwd, turns: [] };
    return opened();
  },
  "session/load": ({ sessionId }) => {
    session = stored().find((each) => each.sessionId === sessionId);
    for (const [prompt, answer] of session.turns) {
      chunk("user", prompt);
      chunk("agent", answer);
    }
    return opened();
  },
  "session/set_mode": ({ modeId }) => {
    mode = modeId;
    return {};
  },
  "session/prompt": async ({ prompt }) => {
    const { text } = prompt.at(-1);
    let answer = `In mode ${mode}, after ${session.turns.map(([earlier]) => earlier).join(" and ") || "nothing"}.`;
    if (text === "plan") answer = await followPlan();
    chunk("agent", answer);
    update("usage_update", { used: 50_000, size: 200_000 });
    session.turns.push([text, answer]);
    writeFileSync(
      FILE,
      JSON.stringify([session, ...stored().filter(({ sessionId }) => sessionId !== session.sessionId)]),
    );
    return { stopReason: "end_turn", usage: { inputTokens: 1200, outputTokens: 34, totalTokens: 1234 } };
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (!method) decided();
  else if (methods[method]) send({ id, result: await methods[method](params) });
  else if (id !== undefined) send({ id, error: { code: -32601, message: "method not found" } });
});
