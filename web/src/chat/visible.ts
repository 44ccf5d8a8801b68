import type { Prompt } from "../outbox/prompt";
import { isRunOf } from "../outbox/receipts";
import type { Transcript } from "../transcript/follower";
import { dropFrom, mergeTurns } from "../transcript/merge";
import { isActive, type Turn } from "../transcript/turn";

/** The turns that stand above a conversation's outbox. A prompt is drawn from the outbox for as long as it is there. */
export function visibleTurns({ history, stream, problem }: Transcript, prompts: Prompt[]): Turn[] {
  // Until history has had its say, the stream may hold ended runs that an edit has dropped.
  const standing = history || problem ? stream.runs : stream.runs.filter(isActive);
  const runs = standing.filter((run) => !prompts.some((prompt) => isRunOf(run, prompt)));
  let turns = mergeTurns(history, { ...stream, runs });
  for (const { base, stage } of prompts) {
    if (base && stage !== "refused") turns = dropFrom(turns, base.messageId);
  }
  return turns;
}
