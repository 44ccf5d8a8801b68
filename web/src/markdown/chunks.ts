/** Text shorter than this is parsed in one piece. */
const MIN_CHUNK_LENGTH = 1500;

const FENCE = /^\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}|~{3,})(.*)$/;
const CONTINUES_A_LIST = /^(\s|[-*+](\s|$)|\d+([.)]|$))/;
const DEFINITION = /^ {0,3}\[[^\]\n]+\]:/;

/**
 * Cuts Markdown between top-level blocks. Appending text leaves earlier chunks as they are, so a
 * growing answer parses only its last chunk again.
 */
export function splitChunks(text: string): string[] {
  const chunks: string[] = [];
  let chunkStart = 0;
  let offset = 0;
  let fence = "";
  let afterBlank = false;
  for (const line of text.split("\n")) {
    // Link and footnote definitions reach across the whole text.
    if (!fence && DEFINITION.test(line)) return [text];
    const opensBlock = !fence && afterBlank && line !== "" && !CONTINUES_A_LIST.test(line);
    if (opensBlock && offset - chunkStart >= MIN_CHUNK_LENGTH) {
      chunks.push(text.slice(chunkStart, offset));
      chunkStart = offset;
    }
    fence = fenceAfter(line, fence);
    afterBlank = line.trim() === "";
    offset += line.length + 1;
  }
  return [...chunks, text.slice(chunkStart)];
}

/** The code fence that is open after a line; empty for none. */
function fenceAfter(line: string, open: string): string {
  const [, marks, rest = ""] = FENCE.exec(line.trimEnd()) ?? [];
  if (!marks) return open;
  if (open) return line.trim().startsWith(open) && rest === "" ? "" : open;
  return marks.startsWith("`") && rest.includes("`") ? "" : marks;
}
