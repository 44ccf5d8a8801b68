import { t } from "../i18n/t";
import { asNumber, asObject, asObjects, asString, type JsonObject, parseJson } from "../state/json";
import { type Attachment, readAttachments } from "../uploads/attachment";
import { withText, withToolCall, withToolResult } from "./parts";
import { emptyTurn, type Part, readRef, type Turn, type TurnState } from "./turn";

/** A turn as the conversation's event stream tells it. */
export interface Run extends Turn {
  /** The id that the sender gave the prompt. */
  requestId: string;
  /** For an edit, the message that it replaces, along with all that followed. */
  baseMessageId: string;
  /** The seq of its latest event. */
  seq: number;
}

export function newRun(runId: string, state: TurnState): Run {
  return { ...emptyTurn(runId), runId, state, whole: false, requestId: "", baseMessageId: "", seq: 0 };
}

/** Whether the run failed before the agent had saved its prompt. */
export function neverRan(run: Run): boolean {
  return run.state === "failed" && !run.messageId && run.parts.length === 0;
}

/** What one of its events makes of a run. Unknown types change nothing. */
export function advance(run: Run, event: JsonObject): Run {
  const round = asNumber(event.round);
  switch (event.type) {
    case "rebased":
      return { ...run, baseMessageId: readRef(event.base_message_ref)?.messageId ?? "" };
    case "user_message":
      return withPrompt(run, event);
    case "run_started":
      // A second start revives a run that was given up as lost.
      return { ...run, state: "running", error: "", requestId: asString(event.client_request_id) || run.requestId };
    case "token":
      return { ...run, parts: withText(run.parts, event.checkpoint ? "summary" : "text", round, asString(event.text)) };
    case "thinking":
      return { ...run, parts: withText(run.parts, "thinking", round, asString(event.text)) };
    case "tool_call":
    case "tool_call_delta":
      return { ...run, parts: withToolCall(run.parts, round, event) };
    case "tool_result":
      return { ...run, parts: withToolResult(run.parts, round, event) };
    case "tool_status":
      return { ...run, status: asString(event.status) };
    case "run_content_snapshot":
    case "snapshot":
      return event.history_required ? { ...run, whole: false } : withProjection(run, asString(event.entries_json));
    case "run_finished":
      return finished(run, event);
    default:
      return run;
  }
}

/** A run has two of these: the gateway's names the request, the agent's the saved message. */
function withPrompt(run: Run, event: JsonObject): Run {
  const ref = readRef(event.message_ref) ?? run.ref;
  return {
    ...run,
    ref,
    prompt: asString(event.message) || run.prompt,
    files: filesOr(event.uploaded_files, run.files),
    messageId: asString(event.message_id) || ref?.messageId || run.messageId,
    requestId: asString(event.client_request_id) || run.requestId,
    baseMessageId: readRef(event.base_message_ref)?.messageId ?? run.baseMessageId,
    whole: run.whole || run.parts.length === 0,
  };
}

function filesOr(value: unknown, known: Attachment[]): Attachment[] {
  const files = readAttachments(value);
  return files.length > 0 ? files : known;
}

function finished(run: Run, event: JsonObject): Run {
  const state = event.status === "failed" || event.status === "cancelled" ? event.status : "completed";
  const reason = asString(event.message) || run.error || asString(event.error_code) || t("The run failed.");
  const requestId = asString(event.client_request_id) || run.requestId;
  return { ...run, state, requestId, status: "", error: state === "failed" ? reason : "" };
}

/** Replaces the run's content with a projection: the agent's own account of the run so far. */
export function withProjection(run: Run, entriesJson: string): Run {
  const entries = parseJson(entriesJson);
  if (!Array.isArray(entries)) return { ...run, whole: false };
  let { prompt, files, messageId, error } = run;
  let parts: Part[] = [];
  for (const entry of asObjects(entries)) {
    const round = asNumber(entry.round);
    const text = asString(entry.text);
    if (entry.kind === "user") {
      prompt = text || prompt;
      files = filesOr(entry.attachments, files);
      messageId = asString(entry.messageId) || messageId;
    } else if (entry.kind === "assistant") parts = withText(parts, "text", round, text);
    else if (entry.kind === "thinking") parts = withText(parts, "thinking", round, text);
    else if (entry.kind === "tool_call") parts = withToolCall(parts, round, asObject(entry.toolCall));
    else if (entry.kind === "tool_result") parts = withToolResult(parts, round, asObject(entry.toolResult));
    else if (entry.kind === "error") error = text;
  }
  return { ...run, prompt, files, messageId, error, parts, whole: true };
}
