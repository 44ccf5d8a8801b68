import type { ModelChoice } from "../engines/providers";
import type { ClientPayload } from "../link/link";
import { asObject, parseJson } from "../state/json";
import type { MessageRef } from "../transcript/turn";
import { type Attachment, readAttachments } from "../uploads/attachment";

/** What the user asked to send. Without a conversation id it starts a conversation. */
export interface Draft {
  agentId: string;
  conversationId: string;
  text: string;
  files?: Attachment[];
  model?: ModelChoice;
  /** The engine's mode from this prompt on, if the user picked one. */
  mode?: string;
  /** The folder of a conversation that this starts. */
  workdir?: string;
  /** For an edit, the message to replace. */
  base?: MessageRef;
}

/** A prompt that the agent's machine is not yet known to have. */
export interface Prompt extends Draft {
  id: string;
  /** The gateway runs each request id once, so every repeat is safe. */
  requestId: string;
  /** When the request id was made, in Unix milliseconds. */
  createdAt: number;
  stage: "device" | "gateway" | "refused";
  /** Set once the gateway has committed the prompt. */
  runId: string;
  /** The gateway keeps it for a machine that is away, and the inbox tells what becomes of it. */
  waiting?: boolean;
  /** Why it waits, or why it was refused. */
  note: string;
}

/** As long as the gateway allows. */
const WAIT_SECONDS = 24 * 3600;

export function readPrompt(json: string): Prompt | undefined {
  const value = asObject(parseJson(json));
  const texts = ["id", "requestId", "agentId", "conversationId", "text", "stage", "runId", "note"];
  const valid = texts.every((key) => typeof value[key] === "string") && typeof value.createdAt === "number";
  return valid ? (value as unknown as Prompt) : undefined;
}

export function toCommand({
  base,
  model,
  mode,
  conversationId,
  text,
  files,
  workdir,
  requestId,
}: Prompt): ClientPayload {
  return {
    case: "chatCommand",
    value: {
      type: base ? "chat.edit_resend" : "chat.submit",
      baseMessageRef: base,
      request: {
        conversationId,
        message: text,
        uploadedFiles: readAttachments(files).map((file) => ({ ...file, sizeBytes: BigInt(file.sizeBytes) })),
        workdir,
        clientRequestId: requestId,
        executionMode: "tools",
        engineMode: mode,
        waitSeconds: WAIT_SECONDS,
        selectedModel: model && { customProviderId: model.providerId, model: model.model, providerType: model.type },
      },
    },
  };
}
