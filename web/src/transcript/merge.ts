import type { History } from "./history";
import { neverRan, type Run } from "./run";
import type { Stream } from "./stream";
import { isActive, type Turn } from "./turn";

/**
 * The turns to show. History has the last word on every run that had ended when it was asked for,
 * including whether an edit has dropped it. Later runs are laid over it.
 */
export function mergeTurns(history: History | undefined, stream: Stream): Turn[] {
  const saved = history?.turns ?? [];
  let turns = [...saved];
  for (const run of stream.runs) {
    const settled = history !== undefined && !isActive(run) && run.seq <= history.asOfSeq;
    if (!settled && run.baseMessageId && !neverRan(run)) turns = rewind(turns, run, saved);
    const index = findTurn(turns, run);
    const turn = turns[index];
    if (turn) turns[index] = combine(turn, run, settled);
    else if (!settled) turns.push(run);
  }
  return turns;
}

/** Drops the message that an edit replaces, and all after it. */
export function dropFrom(turns: Turn[], messageId: string): Turn[] {
  const index = turns.findIndex((turn) => turn.messageId === messageId);
  return index < 0 ? turns : turns.slice(0, index);
}

function rewind(turns: Turn[], edit: Run, saved: Turn[]): Turn[] {
  const kept = dropFrom(turns, edit.baseMessageId);
  if (kept !== turns) return kept;
  // The base is gone from history or older than all that is here; either way unsaved runs came after it.
  return turns.filter((turn) => saved.some((other) => other.messageId === turn.messageId));
}

function findTurn(turns: Turn[], run: Run): number {
  const index = turns.findLastIndex(
    (turn) => turn.runId === run.runId || (run.messageId !== "" && turn.messageId === run.messageId),
  );
  // History without run ids, and a run whose start was missed: it can only be the last turn.
  const nameless = run.state === "running" && !run.whole && !run.messageId && turns.at(-1)?.runId === "";
  return index < 0 && nameless ? turns.length - 1 : index;
}

// While neither side changes, a combined turn keeps its identity and is not drawn again.
const combined = new WeakMap<Run, { saved: Turn; settled: boolean; turn: Turn }>();

function combine(saved: Turn, run: Run, settled: boolean): Turn {
  const known = combined.get(run);
  if (known?.saved === saved && known.settled === settled) return known.turn;
  const prompt = { prompt: saved.prompt || run.prompt, messageId: saved.messageId || run.messageId };
  const files = saved.files.length > 0 ? saved.files : run.files;
  const turn: Turn = { ...run, ...prompt, files, ref: saved.ref ?? run.ref, usage: saved.usage };
  if (settled || (!run.whole && run.parts.length === 0)) turn.parts = saved.parts;
  if (settled) turn.whole = true;
  // The agent knows better how a run ended than a gateway that only timed it out.
  if (settled && saved.state !== "completed") Object.assign(turn, { state: saved.state, error: saved.error });
  combined.set(run, { saved, settled, turn });
  return turn;
}
