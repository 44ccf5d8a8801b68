import type { ConversationSummary } from "../gen/patchbay/v2/history_pb";

const AGES: [heading: string, daysBack: number][] = [
  ["Today", 0],
  ["Yesterday", 1],
  ["Past week", 7],
];

/** Puts an ordered list under headings, by the local calendar. */
export function groupByAge(items: ConversationSummary[], now: Date): [string, ConversationSummary[]][] {
  const midnight = (daysBack: number): number => +new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysBack);
  const groups = new Map<string, ConversationSummary[]>();
  for (const item of items) {
    const age = AGES.find(([, daysBack]) => item.updatedAt >= midnight(daysBack))?.[0] ?? "Earlier";
    const heading = item.isPinned ? "Pinned" : age;
    groups.set(heading, [...(groups.get(heading) ?? []), item]);
  }
  return [...groups];
}
