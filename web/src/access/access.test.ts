import { expect, test } from "vitest";
import { agentCommand, newAgentId, readAddress } from "./access";

test.each([
  [" HTTPS://Host.Example/pb/#/devices\n", "https://host.example/pb"],
  ["192.168.1.20:7337/", "http://192.168.1.20:7337"],
  ["ftp://host", undefined],
  ["", undefined],
])("the address %j is %j", (typed, want) => expect(readAddress(typed)).toBe(want));

test("an agent's own id stays one word of the command", () => {
  expect(agentCommand("http://h", "it's $(x)", "agt_1")).toContain(`--agent-id 'it'\\''s $(x)'`);
  expect(newAgentId()).toMatch(/^agent-[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-8[0-9a-f]{3}-[0-9a-f]{12}$/);
});
