import { expect, test } from "vitest";
import { arrowKey, straighten, withCtrl } from "./keys";

test("Ctrl turns a letter of either case into its control code", () => {
  expect(["c", "D", "[", " ", "1", "é"].map(withCtrl)).toEqual(["\x03", "\x04", "\x1b", "\0", "1", "é"]);
});

test("arrows follow the program's mode", () => {
  const keys = [arrowKey("Up", false, false), arrowKey("Up", true, false), arrowKey("Left", true, true)];
  expect(keys).toEqual(["\x1b[A", "\x1bOA", "\x1b[1;5D"]);
});

test("a phone's punctuation is made fit for a shell", () => {
  expect(straighten("git commit —amend -m “it’s”")).toBe(`git commit --amend -m "it's"`);
});
