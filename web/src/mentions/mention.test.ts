import { expect, test } from "vitest";
import { matchCommands } from "./commands";
import { completeMention, mentionAt } from "./mention";

test.each([
  ["@|", ""],
  ["see @src/ca|rt", "src/ca"],
  ["(@a|", "a"],
  ["|@a", undefined],
  ["ann@example|", undefined],
  ["@a b|", undefined],
])("in %j the query is %j", (marked, want) => {
  expect(mentionAt(marked.replace("|", ""), marked.indexOf("|"))?.query).toBe(want);
});

test.each([
  ["src/cart.ts", "see @src/cart.ts now", 17],
  ["my notes.md", 'see @"my notes.md" now', 19],
])("%j completes a mention", (path, text, caret) => {
  expect(completeMention("see @ca now", { start: 4, query: "ca" }, path)).toEqual({ text, caret });
});

test.each([
  ["/", ["pr-review", "review", "init"]],
  ["/REV", ["review", "pr-review"]],
  ["/review ", []],
  ["see /review", []],
])("%j suggests the commands %j", (text, want) => {
  const commands = ["pr-review", "review", "init"].map((id) => ({ id }));
  expect(matchCommands(commands, text).map(({ id }) => id)).toEqual(want);
});
