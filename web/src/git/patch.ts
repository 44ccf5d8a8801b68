export interface PatchLine {
  kind: "hunk" | "same" | "added" | "removed" | "note";
  text: string;
  oldNumber?: number;
  newNumber?: number;
  /** The stretch of the text in which it differs from the line that it replaces, or is replaced by. */
  changed?: [start: number, end: number];
}

/** Headers that say something that no hunk does. */
const NOTED_HEADER = /^(old mode|new mode|rename from|rename to|copy from|copy to) /;

/** Reads a unified diff, also one that was cut short, or a merge's with a column for each parent. */
export function readPatch(patch: string): PatchLine[] {
  const lines: PatchLine[] = [];
  let columns = 0;
  let oldNumber = 0;
  let newNumber = 0;
  for (const raw of patch.replace(/\n$/, "").split("\n")) {
    const hunk = /^(@{2,}) -(\d+).*? \+(\d+)\S* @{2,}/.exec(raw);
    if (hunk) {
      [columns, oldNumber, newNumber] = [(hunk[1]?.length ?? 2) - 1, Number(hunk[2]), Number(hunk[3])];
      lines.push({ kind: "hunk", text: raw });
    } else if (columns === 0 || raw.startsWith("diff ")) {
      columns = 0;
      if (NOTED_HEADER.test(raw)) lines.push({ kind: "note", text: raw });
    } else if (raw.startsWith("\\")) {
      lines.push({ kind: "note", text: raw.slice(2) });
    } else {
      const [signs, text] = [raw.slice(0, columns), raw.slice(columns)];
      if (signs.includes("-")) lines.push({ kind: "removed", text, oldNumber: oldNumber++ });
      else if (signs.includes("+")) lines.push({ kind: "added", text, newNumber: newNumber++ });
      else lines.push({ kind: "same", text, oldNumber: oldNumber++, newNumber: newNumber++ });
    }
  }
  markChanges(lines);
  return lines;
}

/** Where as many lines are added as were removed, each is taken for an edit of its counterpart. */
function markChanges(lines: PatchLine[]): void {
  const endOfRun = (from: number, kind: PatchLine["kind"]): number => {
    let end = from;
    while (lines[end]?.kind === kind) end++;
    return end;
  };
  for (let start = 0; start < lines.length; ) {
    const middle = endOfRun(start, "removed");
    const end = endOfRun(middle, "added");
    for (let i = 0; end - middle === middle - start && i < end - middle; i++) {
      const [before, after] = [lines[start + i], lines[middle + i]];
      if (before && after) markPair(before, after);
    }
    start = Math.max(end, start + 1);
  }
}

function markPair(before: PatchLine, after: PatchLine): void {
  const words = ({ text }: PatchLine): string[] => text.match(/[\p{L}\p{M}\p{N}_]+|./gsu) ?? [];
  const [a, b] = [words(before), words(after)];
  const most = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < most && a[head] === b[head]) head++;
  while (tail < most - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  const [start, end] = [a.slice(0, head).join(""), a.slice(a.length - tail).join("")];
  if ((start + end).trim() === "") return;
  for (const line of [before, after]) line.changed = [start.length, line.text.length - end.length];
}
