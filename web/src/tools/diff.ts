import { diffLines } from "diff";

export interface DiffBlock {
  kind: "same" | "added" | "removed" | "skipped";
  lines: string[];
}

const CONTEXT_LINES = 3;
/** Beyond this the search gets slow, and the change is shown as a whole replacement. */
const MAX_EDIT_LINES = 1000;

/** Every changed line, with long unchanged stretches marked as skipped. */
export function diffBlocks(before: string, after: string): DiffBlock[] {
  const changes = diffLines(before, after, { maxEditLength: MAX_EDIT_LINES }) ?? [
    { value: before, added: false, removed: true },
    { value: after, added: true, removed: false },
  ];
  return changes.flatMap(({ value, added, removed }, index): DiffBlock[] => {
    if (!value) return [];
    const lines = value.replace(/\n$/, "").split("\n");
    if (added || removed) return [{ kind: added ? "added" : "removed", lines }];
    const head = index === 0 ? 0 : CONTEXT_LINES;
    const tail = lines.length - (index === changes.length - 1 ? 0 : CONTEXT_LINES);
    if (tail - head < 2) return [{ kind: "same", lines }];
    const blocks: DiffBlock[] = [
      { kind: "same", lines: lines.slice(0, head) },
      { kind: "skipped", lines: lines.slice(head, tail) },
      { kind: "same", lines: lines.slice(tail) },
    ];
    return blocks.filter((block) => block.lines.length > 0);
  });
}

/** A ready-made diff, grouped by the sign that each line begins with. */
export function patchBlocks(patch: string): DiffBlock[] {
  const blocks: DiffBlock[] = [];
  for (const line of patch.split("\n")) {
    const kind = line.startsWith("+") ? "added" : line.startsWith("-") ? "removed" : "same";
    if (blocks.at(-1)?.kind !== kind) blocks.push({ kind, lines: [] });
    blocks.at(-1)?.lines.push(kind === "same" ? line : line.slice(1));
  }
  return blocks;
}
