export interface Mention {
  /** Where its @ stands in the text. */
  start: number;
  query: string;
}

/** The @ word that ends at the caret. An @ within a word, as in an e-mail address, starts none. */
export function mentionAt(text: string, caret: number): Mention | undefined {
  const at = text.lastIndexOf("@", caret - 1);
  if (caret === 0 || at < 0) return undefined;
  const query = text.slice(at + 1, caret);
  return /[\s"]/.test(query) || /[^\s(]/.test(text[at - 1] ?? "") ? undefined : { start: at, query };
}

/** Puts a path in the place of a mention, quoted if its end would otherwise be unclear. */
export function completeMention(
  text: string,
  { start, query }: Mention,
  path: string,
): { text: string; caret: number } {
  const before = `${text.slice(0, start)}@${/[\s"]/.test(path) ? JSON.stringify(path) : path} `;
  return { text: before + text.slice(start + 1 + query.length).replace(/^ /, ""), caret: before.length };
}
