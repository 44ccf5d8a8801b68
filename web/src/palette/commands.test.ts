import { expect, test } from "vitest";
import { matching } from "./commands";

const COMMANDS = [{ label: "New chat" }, { label: "Chat about 连接池" }, { label: "Git", kind: "Workspace" }];

test.each([
  [" ", ["New chat", "Chat about 连接池", "Git"]],
  ["CHAT", ["Chat about 连接池", "New chat"]],
  ["work git", ["Git"]],
  ["连接", ["Chat about 连接池"]],
  [".*", []],
])("%j finds %j", (typed, want) => expect(matching(COMMANDS, typed).map(({ label }) => label)).toEqual(want));
