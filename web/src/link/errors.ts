import { t } from "../i18n/t";

/** Why a request failed. After "unanswered" nobody knows whether it took effect. */
export class RequestError extends Error {
  constructor(
    readonly source: "unanswered" | "gateway" | "agent",
    message: string,
    /** An agent's errors have HTTP status codes. */
    readonly code = 0,
  ) {
    super(message);
  }
}

// The protocol gives the gateway's refusals no code, only these fixed texts.
const PASSING_REFUSALS = [
  "agent offline",
  "request timed out",
  "request canceled",
  "too many requests",
  "too many concurrent requests",
  "journal unavailable",
];

/** Whether the same request may succeed later. */
export function isPassing(error: unknown): boolean {
  if (!(error instanceof RequestError)) return false;
  if (error.source === "unanswered") return true;
  return error.source === "gateway" && PASSING_REFUSALS.some((text) => error.message.startsWith(text));
}

/** A sentence for the user. */
export function describeError(error: unknown): string {
  const message = error instanceof Error ? error.message : String(error);
  if (message === "agent offline") return t("The agent is offline.");
  if (message === "request timed out") return t("The agent did not answer in time.");
  return message;
}
