import { t } from "../i18n/t";
import type { Link } from "../link/link";
import { askAgent } from "../link/requests";
import { fenceAfter } from "../markdown/chunks";
import { readHistory } from "../transcript/history";
import type { Part, Turn } from "../transcript/turn";

const LARGE_REPLY_TIMEOUT_MS = 120_000;

/** One reply holds only so much, so a long conversation is read backwards in pieces. */
export async function fetchAllTurns(link: Link, agentId: string, conversationId: string): Promise<Turn[]> {
  const latest = { case: "historyGet", value: { conversationId } } as const;
  let page: { messagesJson: string; hasMore: boolean } = await askAgent(
    link,
    agentId,
    latest,
    "historyGetResp",
    LARGE_REPLY_TIMEOUT_MS,
  );
  let turns: Turn[] = [];
  while (page.hasMore) {
    // A turn whose prompt is on the page before has no ref, and comes whole with that page.
    const whole = readHistory(page.messagesJson).filter((turn) => turn.ref);
    if (whole.length === 0) throw new Error(t("One turn of this conversation is too large to export."));
    turns = [...whole, ...turns];
    const earlier = { case: "historyPrefix", value: { conversationId, baseMessageRef: whole[0]?.ref } } as const;
    page = await askAgent(link, agentId, earlier, "historyPrefixResp", LARGE_REPLY_TIMEOUT_MS);
  }
  return [...readHistory(page.messagesJson), ...turns];
}

export function toMarkdown(title: string, turns: Turn[]): string {
  const blocks = turns.flatMap(({ prompt, files, parts, state, error }) => [
    `## ${t("You")}`,
    prompt,
    files.map(({ fileName }) => `- ${t("Attached: {fileName}", { fileName })}`).join("\n"),
    `## ${t("Answer")}`,
    ...parts.flatMap(partBlocks),
    state === "failed" ? quote(t("The run failed: {error}", { error })) : "",
    state === "cancelled" ? quote(t("The run was stopped.")) : "",
  ]);
  return `${[`# ${title}`, ...blocks].filter(Boolean).join("\n\n")}\n`;
}

function partBlocks(part: Part): string[] {
  if (part.kind !== "tool") return [part.kind === "text" ? closeFence(part.text) : quote(part.text)];
  const { name, args, result } = part;
  const tool = `**${t("Tool: {name}", { name: name.replace(/\s+/g, " ") })}**`;
  const heading = result?.isError ? t("{tool} (failed)", { tool }) : tool;
  return [heading, fence(JSON.stringify(args, null, 2), "json"), result?.text ? fence(result.text) : ""];
}

/** An answer that was stopped inside a code block must not swallow the turns after it. */
function closeFence(text: string): string {
  let open = "";
  let indent = 0;
  for (const line of text.split("\n")) {
    const fence = fenceAfter(line, open);
    if (fence && !open) indent = line.indexOf(fence);
    open = fence;
  }
  // Less indented, the marks would end a list item and open a block of their own.
  return open ? `${text}\n${" ".repeat(indent)}${open}` : text;
}

function quote(text: string): string {
  return text.replace(/^/gm, "> ");
}

/** The fence is longer than any in the text, so that the text cannot end it. */
function fence(text: string, language = ""): string {
  const marks = (text.match(/`{3,}/g) ?? []).reduce(
    (most, run) => (run.length >= most.length ? `${run}\`` : most),
    "```",
  );
  return `${marks}${language}\n${text}\n${marks}`;
}

export function fileNameFor(title: string): string {
  const name = [...title.replace(/[^\p{L}\p{N}]+/gu, " ").trim()].slice(0, 60).join("");
  return `${name || t("Conversation")}.md`;
}
