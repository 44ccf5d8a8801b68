import { fromMarkdown } from "mdast-util-from-markdown";
import { expect, test } from "vitest";
import type { Link } from "../link/link";
import { emptyTurn, type Turn } from "../transcript/turn";
import { fetchAllTurns, fileNameFor, toMarkdown } from "./export";

test("no text can end its own fence or leave one open", () => {
  const result = { text: "```\nout", isError: true, trimmed: false };
  const turn: Turn = {
    ...emptyTurn("t"),
    prompt: "go",
    state: "cancelled",
    parts: [
      { kind: "thinking", round: 1, text: "a\nb" },
      { kind: "tool", round: 1, id: "1", name: "Bash", args: {}, result },
      { kind: "text", round: 2, text: "```js\nhalf" },
    ],
  };
  expect(toMarkdown("Title", [turn]).split("\n\n")).toEqual([
    "# Title",
    "## You",
    "go",
    "## Answer",
    "> a\n> b",
    "**Tool: Bash** (failed)",
    "```json\n{}\n```",
    "````\n```\nout\n````",
    "```js\nhalf\n```",
    "> The run was stopped.\n",
  ]);
});

test.each([
  ["stopped in a list's code", "1. Run:\n   ```sh\n   make"],
  ["stopped in code that opens an item", "- ```sh\n  make"],
  ["with closed code that opens an item", "- ```sh\n  make\n  ```"],
  ["stopped in a fence of tildes", "~~~ `js`\nhalf"],
])("an answer %s does not swallow the next turn", (_, text) => {
  const turn: Turn = { ...emptyTurn("t"), parts: [{ kind: "text", round: 1, text }] };
  const { children } = fromMarkdown(toMarkdown("Title", [turn, emptyTurn("next")]));
  expect(children.filter((block) => block.type === "heading" && block.depth === 2)).toHaveLength(4);
});

test("a conversation that takes several replies is exported whole, each turn once", async () => {
  const user = (id: string) => ({ role: "user", content: id, liveAgentHistoryRef: { messageId: id } });
  const answer = { role: "assistant", content: "answer" };
  const replies = [
    { case: "historyGetResp", value: { messagesJson: JSON.stringify([answer, user("2"), answer]), hasMore: true } },
    { case: "historyPrefixResp", value: { messagesJson: JSON.stringify([user("1"), answer]), hasMore: false } },
  ];
  const link = { request: async () => ({ payload: { case: "agentResponse", value: { payload: replies.shift() } } }) };
  const turns = await fetchAllTurns(link as unknown as Link, "a", "c");
  expect(turns.map(({ prompt, parts }) => [prompt, parts.length])).toEqual([
    ["1", 1],
    ["2", 1],
  ]);
});

test.each([
  ["../修复: a/b?", "修复 a b.md"],
  ["...", "Conversation.md"],
])("the title %j gives the file %j", (title, want) => {
  expect(fileNameFor(title)).toBe(want);
});
