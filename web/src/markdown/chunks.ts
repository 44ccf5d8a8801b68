/** A chunk ends at the first block after this many characters. */
const MIN_CHUNK_LENGTH = 300;
/** A list is cut between its items beyond this. */
const MAX_LIST_LENGTH = 2500;

const FENCE = /^\s*(?:(?:[-*+]|\d+[.)])\s+)?(`{3,}|~{3,})(.*)$/;
const CONTINUES_A_LIST = /^(\s|[-*+](\s|$)|\d+([.)]|$))/;
// A list numbered 1. 1. 1. would start again at the cut.
const LATER_ITEM = /^([-*+]|(?!1\D)\d+[.)]) +[^\s*-]/;
const DEFINITION = /^ {0,3}\[[^\]\n]+\]:/;

/** Cuts growing Markdown between top-level blocks. Each line is read once, and only the last chunk ever changes. */
export class Chunker {
  /** Link and footnote definitions reach across chunks, so such a text is right only in one piece. */
  hasDefinitions = false;

  private text = "";
  private settled: string[] = [];
  private chunkStart = 0;
  private lineStart = 0;
  private fence = "";
  private inCodeChunk = false;
  private afterBlank = false;

  split(text: string): string[] {
    if (text.slice(0, this.text.length) !== this.text) Object.assign(this, new Chunker());
    this.text = text;
    for (let end = text.indexOf("\n", this.lineStart); end >= 0; end = text.indexOf("\n", end + 1)) {
      this.read(text.slice(this.lineStart, end));
    }
    this.hasDefinitions ||= !this.fence && DEFINITION.test(text.slice(this.lineStart));
    return [...this.settled, text.slice(this.chunkStart)];
  }

  private read(line: string): void {
    const fence = fenceAfter(line, this.fence);
    if (!this.fence) {
      this.hasDefinitions ||= DEFINITION.test(line);
      this.inCodeChunk = fence !== "" && line.startsWith(fence);
      if (this.inCodeChunk || this.opensChunk(line)) this.cut();
    }
    this.fence = fence;
    this.afterBlank = line.trim() === "";
    this.lineStart += line.length + 1;
    if (this.inCodeChunk && !fence) this.cut();
  }

  private opensChunk(line: string): boolean {
    const length = this.lineStart - this.chunkStart;
    if (length >= MAX_LIST_LENGTH && LATER_ITEM.test(line)) return true;
    return length >= MIN_CHUNK_LENGTH && this.afterBlank && line !== "" && !CONTINUES_A_LIST.test(line);
  }

  private cut(): void {
    const chunk = this.text.slice(this.chunkStart, this.lineStart);
    // A bare slice would keep each version of the growing text in memory.
    if (chunk.trim()) this.settled.push(structuredClone(chunk));
    this.chunkStart = this.lineStart;
  }
}

/** The code of a chunk that is one fenced block, which needs no parser. */
export function codeIn(chunk: string): { language: string; code: string } | undefined {
  const bodyStart = chunk.indexOf("\n") + 1;
  const opener = chunk.slice(0, bodyStart);
  const fence = fenceAfter(opener, "");
  if (!fence || !opener.startsWith(fence)) return undefined;
  const end = chunk.endsWith("\n") ? chunk.length - 1 : chunk.length;
  const lastBreak = chunk.lastIndexOf("\n", end - 1);
  const closed = lastBreak >= 0 && !fenceAfter(chunk.slice(lastBreak + 1, end), fence);
  const language = /[^\s,]+/.exec(opener.slice(fence.length))?.[0] ?? "";
  return { language, code: chunk.slice(bodyStart, closed ? lastBreak : end) };
}

/** Cuts text after line ends into pieces of a little over `length`. Appending changes only the last. */
export function slabs(text: string, length: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    const end = text.indexOf("\n", start + length) + 1 || text.length;
    pieces.push(text.slice(start, end));
    start = end;
  }
  return pieces;
}

/** The code fence that is open after a line; empty for none. */
export function fenceAfter(line: string, open: string): string {
  const [, marks, rest = ""] = FENCE.exec(line.trimEnd()) ?? [];
  if (!marks) return open;
  if (open) return line.trim().startsWith(open) && rest === "" ? "" : open;
  return marks.startsWith("`") && rest.includes("`") ? "" : marks;
}
