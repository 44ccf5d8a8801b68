// How an answer grows. Events, projections and history all build their parts here, so they look alike.

import { t } from "../i18n/t";
import { asObject, asObjects, asString, isObject, type JsonObject } from "../state/json";
import { type Part, readContent, type TextPart, type ToolPart } from "./turn";

export function withText(parts: Part[], kind: TextPart["kind"], round: number, text: string): Part[] {
  if (!text) return parts;
  const last = parts.at(-1);
  if (last?.kind === kind && last.round === round) return parts.with(-1, { kind, round, text: last.text + text });
  return [...parts, { kind, round, text }];
}

/** A repeated call brings all of its arguments again. */
export function withToolCall(parts: Part[], round: number, call: JsonObject): Part[] {
  const id = asString(call.id);
  // Some models reuse ids from round to round, so a call with a result is matched only within its round.
  const index = parts.findLastIndex((part) => isCall(part, id) && (part.round === round || !part.result));
  const known = parts[index] as ToolPart | undefined;
  const name = asString(call.name) || known?.name || t("Tool");
  const args = isObject(call.arguments) ? call.arguments : (known?.args ?? {});
  return known ? parts.with(index, { ...known, name, args }) : [...parts, { kind: "tool", round, id, name, args }];
}

/** The first result of a call wins. A result whose call was missed brings the call with it. */
export function withToolResult(parts: Part[], round: number, message: JsonObject): Part[] {
  const id = asString(message.toolCallId ?? message.id);
  const result = {
    text: readContent(message.content),
    isError: message.isError === true,
    trimmed: [message, ...asObjects(message.content)].some((holder) => cutFields(holder).some(isContentField)),
  };
  const index = parts.findLastIndex((part) => isCall(part, id));
  const call = parts[index] as ToolPart | undefined;
  if (call) return call.result ? parts : parts.with(index, { ...call, result });
  const name = asString(message.toolName ?? message.name) || t("Tool");
  return [...parts, { kind: "tool", round, id, name, args: asObject(message.arguments), result }];
}

/** The fields of an object that were shortened on their way here. */
export function cutFields(holder: JsonObject): string[] {
  const fields = asObject(asObject(holder.__liveagent_stream_preview).fields);
  return Object.keys(fields).filter((name) => asObject(fields[name]).truncated === true);
}

function isContentField(name: string): boolean {
  return name === "content" || name === "text";
}

function isCall(part: Part, id: string): part is ToolPart {
  return part.kind === "tool" && part.id === id;
}
