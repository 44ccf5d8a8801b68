import { expect, test } from "vitest";
import { type Route, readRoute, routeHash } from "./route";

test.each<Route>([
  { agentId: "a/b #token=c" },
  { agentId: "a", conversationId: "c/%" },
  { agentId: "a", promptId: "p" },
  { agentId: "a?panel=git", panel: "files" },
  { agentId: "a", conversationId: "c", panel: "terminal" },
])("%j survives the address bar", (route) => expect(readRoute(routeHash(route))).toEqual(route));

test.each(["", "#token=x", "#/agents/%"])("%j names no agent", (hash) => {
  expect(readRoute(hash)).toEqual({ agentId: "" });
});
