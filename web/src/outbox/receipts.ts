import { t } from "../i18n/t";
import type { Queues } from "../queue/queues";
import { type Stop, stopAll } from "../state/store";
import type { Follower, Transcript } from "../transcript/follower";
import { neverRan, type Run } from "../transcript/run";
import { isActive } from "../transcript/turn";
import type { Outbox } from "./outbox";
import type { Prompt } from "./prompt";

/** By then the gateway's watchdogs have started, parked or failed any prompt that it committed. */
const SETTLED_WITHIN_MS = 5 * 60_000;

export function isRunOf(run: Run, prompt: Prompt): boolean {
  return run.requestId === prompt.requestId || run.runId === prompt.runId;
}

/** Takes prompts out of the outbox once the conversation shows that the machine has them, and marks those that failed. */
export function watchReceipts(outbox: Outbox, follower: Follower, queues: Queues): Stop {
  const { agentId, conversationId } = follower;
  const review = (): void => {
    for (const prompt of outbox.prompts.value) {
      if (prompt.agentId !== agentId || prompt.conversationId !== conversationId) continue;
      const parked = queues.of(agentId, conversationId).some((item) => item.id === `gateway-${prompt.runId}`);
      const fate = parked ? "arrived" : fateOf(prompt, follower.transcript.value);
      if (fate === "arrived") outbox.remove(prompt.id);
      else if (fate !== "on its way" && prompt.stage !== "refused") outbox.refuse(prompt, fate.failure);
    }
  };
  review();
  return stopAll(
    follower.transcript.subscribe(review),
    outbox.prompts.subscribe(review),
    queues.items.subscribe(review),
  );
}

function fateOf(prompt: Prompt, { stream, history }: Transcript): "arrived" | "on its way" | { failure: string } {
  if (prompt.runId && history?.turns.some((turn) => turn.runId === prompt.runId)) return "arrived";
  const run = stream.runs.find((candidate) => isRunOf(candidate, prompt));
  if (run && neverRan(run)) return { failure: run.error };
  if (run) return run.messageId || run.parts.length > 0 || !isActive(run) ? "arrived" : "on its way";
  if (prompt.waiting) return "on its way";
  if (prompt.stage !== "gateway" || !history || Date.now() - prompt.createdAt < SETTLED_WITHIN_MS) return "on its way";
  // The page was away while the run's events aged out. Some agents save no run ids, so compare the text.
  if (history.turns.some((turn) => !turn.runId && turn.prompt === prompt.text)) return "arrived";
  return { failure: t("The gateway took this message, but it is not among the conversation's latest turns.") };
}
