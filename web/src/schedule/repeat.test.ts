import { expect, test } from "vitest";
import { readRepeat, writeRepeat } from "./repeat";

test.each([
  [writeRepeat("* * 1-5", "07:05"), { days: "* * 1-5", time: "07:05" }],
  [" 0  9 * * *\n", { days: "* * *", time: "09:00" }],
  ["30 0 9 * * *", undefined],
  ["0 */5 * * * *", undefined],
  ["@daily", undefined],
])("%j reads as %j", (cron, want) => {
  expect(readRepeat(cron)).toEqual(want);
});
