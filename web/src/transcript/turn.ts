import { t } from "../i18n/t";
import { asNumber, asObject, asObjects, asString, type JsonObject } from "../state/json";
import type { Attachment } from "../uploads/attachment";

/** Points at a message in an agent's history. The page only echoes it. */
export interface MessageRef {
  segmentIndex: number;
  messageIndex: number;
  segmentId: string;
  messageId: string;
  role: string;
  contentHash: string;
}

export interface TextPart {
  kind: "text" | "thinking" | "summary";
  round: number;
  text: string;
}

export interface ToolResult {
  text: string;
  isError: boolean;
  /** Live results are cut short; the run's final content has them whole. */
  trimmed: boolean;
}

export interface ToolPart {
  kind: "tool";
  round: number;
  id: string;
  name: string;
  args: JsonObject;
  result?: ToolResult;
}

export type Part = TextPart | ToolPart;

export type TurnState = "queued" | "running" | "completed" | "failed" | "cancelled";

/** Tokens. Those that the engine does not report are 0. */
export interface Usage {
  input: number;
  output: number;
  contextUsed: number;
  contextSize: number;
}

/** A prompt and its answer. Ids that are not known are empty. */
export interface Turn {
  key: string;
  runId: string;
  /** Set once the agent has saved the prompt. */
  messageId: string;
  ref?: MessageRef;
  prompt: string;
  files: Attachment[];
  parts: Part[];
  state: TurnState;
  error: string;
  /** What the engine says it is busy with. */
  status: string;
  /** False if some of the answer was missed. */
  whole: boolean;
  /** From history, where the engine has reported it. */
  usage?: Usage;
}

export function emptyTurn(key: string): Turn {
  return {
    key,
    runId: "",
    messageId: "",
    prompt: "",
    files: [],
    parts: [],
    state: "completed",
    error: "",
    status: "",
    whole: true,
  };
}

export function isActive(turn: Turn): boolean {
  return turn.state === "queued" || turn.state === "running";
}

export function awaitsApproval(tool: ToolPart): boolean {
  return Boolean(tool.args.__toolApprovalPending) && !tool.result;
}

export function awaitsAnswers(tool: ToolPart): boolean {
  return "__askUserQuestionDeadlineAt" in tool.args && !tool.result;
}

export function awaitsUser(tool: ToolPart): boolean {
  return awaitsApproval(tool) || awaitsAnswers(tool);
}

/** Events spell a ref in snake case, history in camel case. */
export function readRef(value: unknown): MessageRef | undefined {
  const ref = asObject(value);
  const messageId = asString(ref.messageId ?? ref.message_id);
  if (!messageId) return undefined;
  return {
    segmentIndex: asNumber(ref.segmentIndex ?? ref.segment_index),
    messageIndex: asNumber(ref.messageIndex ?? ref.message_index),
    segmentId: asString(ref.segmentId ?? ref.segment_id),
    messageId,
    role: asString(ref.role),
    contentHash: asString(ref.contentHash ?? ref.content_hash),
  };
}

/** The text of a message's content, which is a string or a list of blocks. */
export function readContent(content: unknown): string {
  if (typeof content === "string") return content;
  return asObjects(content)
    .map((block) => (block.type === "image" ? t("[image]") : asString(block.text)))
    .join("\n");
}
