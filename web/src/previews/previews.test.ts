import { expect, test } from "vitest";
import { openWorkspace } from "../testing/workspace";
import { Processes, withoutEscapes } from "./processes";
import { TunnelStates } from "./tunnelStates";
import { targetUrl, tunnelUrl } from "./tunnels";

test.each([
  ["5173", "http://localhost:5173"],
  [" :3000/app ", "http://localhost:3000/app"],
  ["127.0.0.1:8000", "http://127.0.0.1:8000"],
  ["https://localhost", "https://localhost"],
])("%j means %j", (typed, want) => expect(targetUrl(typed)).toBe(want));

test("a tunnel's link keeps the page's sub-path", () => {
  expect(tunnelUrl({ slug: "abc" }, "http://nas/tools/patchbay/#/agents/a")).toBe(
    "http://nas/tools/patchbay/t/abc/.patchbay/open",
  );
});

test("an older tunnel state is ignored, except on a new link", async () => {
  const { gateway } = await openWorkspace();
  const states = new TunnelStates(gateway.link);
  states.start();
  const revisionAfter = async (revision: bigint) => {
    await gateway.push({ case: "tunnelState", value: { revision } });
    return states.byAgent.value.get("agent")?.revision;
  };
  expect([await revisionAfter(5n), await revisionAfter(4n)]).toEqual([5n, 5n]);
  await gateway.reconnect();
  expect(await revisionAfter(1n)).toBe(1n);
});

test("a reply that a push has overtaken does not revive a process", async () => {
  const { gateway, workspace } = await openWorkspace();
  const processes = new Processes(workspace);
  processes.start();
  void processes.stop("p");
  await gateway.push({ case: "processState", value: { revision: 3n, processes: [{ id: "p" }] } });
  const snapshot = { revision: 2n, processes: [{ id: "p", running: true }] };
  await gateway.answer({ case: "managedProcessResponse", value: { snapshot } });
  expect(processes.list.state.value.value).toMatchObject([{ running: false }]);
});

test("a log loses its colours and titles", () => {
  expect(withoutEscapes("\x1b]0;vite\x07\x1b[1;32mready\x1b[0m in [5] ms\n")).toBe("ready in [5] ms\n");
});
