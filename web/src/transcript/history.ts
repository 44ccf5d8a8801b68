import { t } from "../i18n/t";
import { asNumber, asObject, asObjects, asString, type JsonObject, parseJson } from "../state/json";
import { readAttachments } from "../uploads/attachment";
import { withText, withToolCall, withToolResult } from "./parts";
import { emptyTurn, readContent, readRef, type Turn } from "./turn";

/** The end of a conversation as its agent has saved it. */
export interface History {
  turns: Turn[];
  hasEarlier: boolean;
  /** The stream's seq when it was asked for. An agent saves before it ends a run, so all that had ended is in it. */
  asOfSeq: number;
}

const FAILURE_PREFIX = "Request failed: ";

/** Groups messages into turns. A turn that equals one in `known` keeps its identity, and so is not drawn again. */
export function readHistory(messagesJson: string, known: Turn[] = []): Turn[] {
  const turns: Turn[] = [];
  let round = 0;
  for (const message of asObjects(parseJson(messagesJson))) {
    let turn = turns.at(-1);
    // A page of history may begin in the middle of a turn.
    if (!turn || message.role === "user") {
      turn = message.role === "user" ? openTurn(message, turns.length) : emptyTurn("earlier");
      turns.push(turn);
      round = 0;
    }
    turn.runId ||= asString(message.runId);
    if (message.role === "assistant") addReply(turn, ++round, message);
    else if (message.role === "toolResult") turn.parts = withToolResult(turn.parts, round, message);
    else if (message.role === "summary") turn.parts = withText(turn.parts, "summary", round, asString(message.content));
  }
  const knownByKey = new Map(known.map((turn) => [turn.key, turn]));
  return turns.map((turn) => {
    const old = knownByKey.get(turn.key);
    return old && JSON.stringify(old) === JSON.stringify(turn) ? old : turn;
  });
}

function openTurn(message: JsonObject, position: number): Turn {
  const ref = readRef(message.liveAgentHistoryRef);
  const messageId = asString(message.id) || ref?.messageId || "";
  const files = readAttachments(message.liveAgentAttachments);
  // With files, the content also holds what was added for the model.
  const prompt = asString(message.liveAgentDisplayContent) || (files.length > 0 ? "" : readContent(message.content));
  return { ...emptyTurn(asString(message.runId) || messageId || `turn-${position}`), messageId, ref, prompt, files };
}

function addReply(turn: Turn, round: number, message: JsonObject): void {
  const failed = message.stopReason === "error";
  turn.state = failed ? "failed" : message.stopReason === "aborted" ? "cancelled" : "completed";
  turn.error = failed ? asString(message.errorMessage) : "";
  addUsage(turn, asObject(message.usage));
  const blocks = typeof message.content === "string" ? [{ type: "text", text: message.content }] : message.content;
  for (const block of asObjects(blocks)) {
    const text = asString(block.text);
    if (failed && text.startsWith(FAILURE_PREFIX)) turn.error ||= text.slice(FAILURE_PREFIX.length);
    else if (block.type === "text") turn.parts = withText(turn.parts, "text", round, text);
    else if (block.type === "thinking") turn.parts = withText(turn.parts, "thinking", round, asString(block.thinking));
    else if (block.type === "toolCall") turn.parts = withToolCall(turn.parts, round, block);
  }
  if (failed) turn.error ||= t("The run failed.");
}

function addUsage(turn: Turn, reported: JsonObject): void {
  const input = asNumber(reported.input) + (turn.usage?.input ?? 0);
  const output = asNumber(reported.output) + (turn.usage?.output ?? 0);
  const context = reported.contextSize ? reported : turn.usage;
  const [contextUsed, contextSize] = [asNumber(context?.contextUsed), asNumber(context?.contextSize)];
  if (input + output + contextSize > 0) turn.usage = { input, output, contextUsed, contextSize };
}
