import { expect, test } from "vitest";
import { revealHidden, viewCall } from "./arguments";
import { diffBlocks, patchBlocks } from "./diff";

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
