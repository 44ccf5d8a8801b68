import { expect, test } from "vitest";
import { readPastedToken } from "./token";

test.each([
  ["abc", "abc"],
  ["\uFEFF  abc\u200B\r\n", "abc"],
  ["a%2Bb", "a%2Bb"],
  ["http://host:1/#token=a%2Bb%3D", "a+b="],
  ["http://host/sub/#token=a+b", "a+b"],
  ["Open http://host/#token=abc to sign in\n", "abc"],
  ["#token=100%", "100%"],
])("%j holds the token %j", (pasted, want) => {
  expect(readPastedToken(pasted)).toBe(want);
});

test("nothing, and far too much, are refused", () => {
  expect(() => readPastedToken(" \n")).toThrow(/Paste/);
  expect(() => readPastedToken("http://host/#token=")).toThrow(/Paste/);
  expect(() => readPastedToken("x".repeat(5000))).toThrow(/at most/);
});
