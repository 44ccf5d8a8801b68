import { expect, test } from "vitest";
import { pickAgent } from "./directory";

test.each([
  ["a B C", "c", "c"],
  ["a B C", "a", "b"],
  ["a B", undefined, "b"],
  ["a b", "b", "b"],
  ["a b", "gone", "a"],
])("of %j (capitals are online), remembering %j, it picks %j", (names, remembered, want) => {
  const agents = names.split(" ").map((name) => ({ id: name.toLowerCase(), name, online: name < "a" }));
  expect(pickAgent(agents, remembered)?.id).toBe(want);
});
