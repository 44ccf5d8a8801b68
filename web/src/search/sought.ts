import { Store } from "../state/store";
import type { Turn } from "../transcript/turn";

/** The search result that was opened last, until its conversation has scrolled to it. */
export const sought = new Store<{ conversationId: string; snippet: string } | undefined>(undefined);

/** Whether a snippet was cut from this turn. The agent squeezes its white space, and marks the cuts. */
export function hasSnippet({ prompt, parts }: Turn, snippet: string): boolean {
  const text = prompt + parts.map((part) => (part.kind === "text" ? part.text : "")).join("");
  return text.replace(/\s+/g, "").includes(snippet.replace(/^…|…$|\s+/g, ""));
}
