import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test, vi } from "vitest";
import { revealHidden, viewCall } from "./arguments";
import { diffBlocks, patchBlocks } from "./diff";
import { ToolCall } from "./ToolCall";

vi.mock("../asks/context", () => ({ useAnswer: () => ({}) }));
vi.mock("../asks/AnswerFoot", () => ({ AnswerFoot: () => null }));

test("every argument but the protocol's markers is shown somewhere", () => {
  const view = viewCall({
    command: ["rm", "x"],
    path: "p",
    old_string: "a",
    new_string: "b",
    __toolApprovalPending: true,
  });
  expect(view).toMatchObject({ command: undefined, path: "p", change: { before: "a", after: "b" } });
  expect(JSON.parse(view.rest)).toEqual({ command: ["rm", "x"] });
});

const lines = (count: number, prefix: string) => Array.from({ length: count }, (_, n) => `${prefix}${n}\n`).join("");
const shape = (before: string, after: string) => diffBlocks(before, after).map((b) => `${b.kind} ${b.lines.length}`);

test("a diff skips only unchanged lines", () => {
  const same = lines(20, "s");
  expect(shape(`${same}old\n`, `${same}new\n`)).toEqual(["skipped 17", "same 3", "removed 1", "added 1"]);
});

test("a change too large to compare is shown whole", () => {
  expect(shape(lines(900, "a"), lines(900, "b"))).toEqual(["removed 900", "added 900"]);
});

test("a ready-made diff keeps every line", () => {
  expect(patchBlocks("a.txt\n-x\n+y\n++z")).toEqual([
    { kind: "same", lines: ["a.txt"] },
    { kind: "removed", lines: ["x"] },
    { kind: "added", lines: ["y", "+z"] },
  ]);
});

test("characters that would disguise a command are spelled out", () => {
  expect(revealHidden("a\u202Eb\rc\td\r\né")).toBe("a\\u{202e}b\\u{d}c\td\r\né");
});

test.each([
  ["row", false],
  ["approval", true],
])("a call's %s spells out what is hidden in its name and command", (_, pending) => {
  const args = { command: "ls \u202e", __toolApprovalPending: pending };
  const tool = { kind: "tool", round: 1, id: "1", name: "Bash\u202e", args } as const;
  const html = renderToStaticMarkup(createElement(ToolCall, { tool, active: true }));
  expect(html).toContain("Bash\\u{202e}");
  expect(html).not.toContain("\u202e");
});
