const BOM = "\uFEFF";

/** A file's text as an editor holds it, and what has to be put back to save it. */
export interface FileText {
  text: string;
  bom: boolean;
  crlf: boolean;
}

/** A file with mixed line endings keeps each CR as a character, so that no line changes unasked. */
export function decodeText(content: string): FileText {
  const bom = content.startsWith(BOM);
  const body = bom ? content.slice(1) : content;
  const crlf = body.includes("\r\n") && !/(^|[^\r])\n/.test(body);
  return { text: crlf ? body.replaceAll("\r\n", "\n") : body, bom, crlf };
}

export function encodeText({ text, bom, crlf }: FileText): string {
  return (bom ? BOM : "") + (crlf ? text.replaceAll("\n", "\r\n") : text);
}
