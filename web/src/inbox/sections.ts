import type { InboxEntry } from "../gen/patchbay/v2/inbox_pb";
import { hasEnded } from "./inbox";

export interface Sections {
  asking: InboxEntry[];
  working: InboxEntry[];
  dormant: InboxEntry[];
  finished: InboxEntry[];
}

/** What waits is oldest first, so that a new arrival does not move a button. Of a conversation's ended runs, the last one speaks for it. */
export function sortIntoSections(entries: InboxEntry[]): Sections {
  const oldestFirst = entries.toSorted((a, b) => Number(a.updatedAtMs - b.updatedAtMs));
  const active = oldestFirst.filter(({ state }) => ["sending", "running", "cancelling"].includes(state));
  const spokenFor = new Set(active.map(subjectOf));
  const finished = oldestFirst.toReversed().filter((entry) => {
    if (!hasEnded(entry)) return false;
    // A message that never ran is news in its own right, unless its user took it back.
    if (!entry.started) return entry.state === "failed";
    return !spokenFor.has(subjectOf(entry)) && spokenFor.add(subjectOf(entry));
  });
  return {
    asking: active.filter(({ asks }) => asks.length > 0),
    working: active.filter(({ asks }) => asks.length === 0),
    dormant: oldestFirst.filter(({ state }) => state === "dormant"),
    finished,
  };
}

/** The runs that want a look: those that ask, and those that ended unseen. */
export function wanting(entries: InboxEntry[]): InboxEntry[] {
  const { asking, finished } = sortIntoSections(entries);
  return [...asking, ...finished.filter(({ unseenNews }) => unseenNews > 0)];
}

function subjectOf({ agentId, conversationId, runId }: InboxEntry): string {
  return `${agentId}/${conversationId || runId}`;
}
