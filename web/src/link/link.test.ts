import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { ScriptedGateway } from "../testing/gateway";
import { askAgent, askGateway } from "./requests";

let gateway: ScriptedGateway;
const state = (): string => gateway.link.status.value.state;
const listAgents = () => askGateway(gateway.link, "", { case: "agentList", value: {} }, "agentList").catch((e) => e);

beforeEach(() => {
  vi.useFakeTimers();
  gateway = new ScriptedGateway();
  gateway.link.start();
});
afterEach(() => vi.useRealTimers());

test("says hello with the token and answers pings", async () => {
  expect((await gateway.greet()).payload.value).toMatchObject({ token: "secret", protocolVersion: 2 });
  expect(state()).toBe("live");
  await gateway.push({ case: "ping", value: { timestamp: 7n } });
  expect(gateway.take("pong").payload.value).toMatchObject({ timestamp: 7n });
});

test.each([
  [[], [], ["read", "write", "approvals", "terminal", "admin"]],
  [["PATCHBAY_SCOPES_V1"], ["read", "approvals", "from-the-future"], ["read", "approvals"]],
])("a hello with %j and the scopes %j allows %j", async (capabilities, scopes, want) => {
  await gateway.greet({ capabilities, scopes });
  expect([...gateway.link.scopes.value]).toEqual(want);
});

test("a token that cannot read is refused, with the reason", async () => {
  await gateway.greet({ capabilities: ["PATCHBAY_SCOPES_V1"], scopes: ["terminal"] });
  expect(gateway.link.status.value).toEqual({ state: "refused", reason: "this page needs the read scope" });
});

test.each([
  [1006, "", "retrying"],
  [1012, "restarting", "retrying"],
  [1013, "too slow", "retrying"],
  [1013, "too many failed sign-ins", "refused"],
  [4401, "unauthorized", "refused"],
])("close %i %j leaves it %s", async (code, reason, want) => {
  await gateway.close(code, reason);
  expect(state()).toBe(want);
  await vi.advanceTimersByTimeAsync(1000);
  expect(gateway.dials).toBe(want === "retrying" ? 2 : 1);
});

test("a refused token is never tried again", async () => {
  await gateway.greet({ ok: false, message: "unauthorized" });
  gateway.link.check();
  await vi.advanceTimersByTimeAsync(120_000);
  expect(gateway.link.status.value).toEqual({ state: "refused", reason: "unauthorized" });
  expect(gateway.dials).toBe(1);
});

test("notices two missed heartbeats", async () => {
  await gateway.greet();
  await vi.advanceTimersByTimeAsync(30_000);
  await gateway.push({ case: "ping", value: {} });
  await vi.advanceTimersByTimeAsync(34_000);
  expect(state()).toBe("live");
  await vi.advanceTimersByTimeAsync(2000);
  expect([state(), gateway.dials]).toEqual(["retrying", 2]);
});

test("gives up on a gateway that never says hello", async () => {
  await vi.advanceTimersByTimeAsync(11_000);
  expect(gateway.dials).toBe(2);
});

test("on waking keeps a link that answers and replaces one that does not", async () => {
  await gateway.greet();
  gateway.link.check();
  await gateway.reply(gateway.take("chatActivities"), { case: "chatActivities", value: {} });
  await vi.advanceTimersByTimeAsync(5000);
  expect(gateway.dials).toBe(1);
  gateway.link.check();
  await vi.advanceTimersByTimeAsync(2000);
  expect(gateway.dials).toBe(2);
});

test("frames from before the sleep do not vouch for a link, and a spare takes over as soon as it is greeted", async () => {
  await gateway.greet();
  gateway.link.check();
  await gateway.push({ case: "status", value: {} });
  await vi.advanceTimersByTimeAsync(100);
  expect([state(), gateway.link.doubted.value, gateway.sockets.length]).toEqual(["live", true, 2]);
  const renewed = vi.fn();
  gateway.link.whenLive(renewed);
  await gateway.greet();
  expect([renewed.mock.calls.length, gateway.link.doubted.value, gateway.sockets.length]).toEqual([2, false, 1]);
  await vi.advanceTimersByTimeAsync(20_000);
  expect([state(), gateway.dials]).toEqual(["live", 2]);
});

test("a slow link that answers first keeps its requests, and the spare is closed", async () => {
  await gateway.greet();
  const listed = listAgents();
  gateway.link.check();
  const [request, probe] = [gateway.take("agentList"), gateway.take("chatActivities")];
  await vi.advanceTimersByTimeAsync(300);
  await gateway.reply(probe, { case: "chatActivities", value: {} });
  await vi.advanceTimersByTimeAsync(5000);
  await gateway.reply(request, { case: "agentList", value: {} });
  expect([await listed, gateway.sockets.length, gateway.dials]).toMatchObject([{ agents: [] }, 1, 2]);
});

test("a request that went with the hello is not sent again, but only for whoever asks at once", async () => {
  gateway.link.opening.subscribe((sendAhead) => sendAhead("", { case: "agentList", value: {} }));
  await gateway.greet();
  const listed = listAgents();
  await gateway.reply(gateway.take("agentList"), { case: "agentList", value: {} });
  expect([await listed, gateway.has("agentList")]).toMatchObject([{ agents: [] }, false]);

  await gateway.reconnect();
  await gateway.reply(gateway.take("agentList"), { case: "agentList", value: {} });
  void listAgents();
  expect(gateway.has("agentList")).toBe(true);
});

test("backs off from a gateway that keeps hanging up, but dials at once on waking", async () => {
  for (let attempt = 0; attempt < 6; attempt++) {
    await gateway.greet();
    await gateway.close();
    await vi.advanceTimersToNextTimerAsync();
  }
  await gateway.close();
  await vi.advanceTimersByTimeAsync(2000);
  expect(gateway.dials).toBe(7);
  gateway.link.check();
  expect(gateway.dials).toBe(8);
});

test("tells a refusal by the gateway from one by the agent and from no answer", async () => {
  expect(await listAgents()).toMatchObject({ source: "unanswered" });
  await gateway.greet();

  const refused = listAgents();
  await gateway.refuse(gateway.take("agentList"), "no");
  expect(await refused).toMatchObject({ source: "gateway", message: "no" });

  const failed = askAgent(gateway.link, "a", { case: "settingsGet", value: {} }, "settingsGetResp").catch((e) => e);
  const error = { case: "error", value: { message: "broken" } } as const;
  await gateway.reply(gateway.take("agentRequest"), { case: "agentResponse", value: { payload: error } });
  expect(await failed).toMatchObject({ source: "agent", message: "broken" });

  const lost = listAgents();
  await gateway.close();
  expect(await lost).toMatchObject({ source: "unanswered" });
});

test("a link is kept while its backlog shrinks, and replaced once that stands still", async () => {
  await gateway.greet();
  gateway.unsentBytes = 500_000;
  gateway.link.check();
  for (let step = 0; step < 6; step++) {
    gateway.unsentBytes -= 64_000;
    await vi.advanceTimersByTimeAsync(10_000);
  }
  expect([state(), gateway.dials]).toEqual(["live", 1]);
  await vi.advanceTimersByTimeAsync(12_000);
  expect([state(), gateway.dials]).toEqual(["retrying", 2]);
});
