import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Inbox } from "../inbox/inbox";
import { memoryStorage } from "../state/storage";
import { ScriptedGateway } from "../testing/gateway";
import { Outbox } from "./outbox";
import { followWaiting } from "./waiting";

let gateway: ScriptedGateway;
let outbox: Outbox;
let dormant: { agentId: string; runId: string; clientRequestId: string; state: string };

beforeEach(async () => {
  vi.useFakeTimers();
  gateway = new ScriptedGateway();
  outbox = new Outbox(gateway.link, memoryStorage());
  const inbox = new Inbox(gateway.link);
  followWaiting(outbox, inbox);
  for (const part of [inbox, outbox, gateway.link]) part.start();
  await gateway.greet();
  const { requestId } = outbox.add({ agentId: "agent", conversationId: "", text: "later" });
  dormant = { agentId: "agent", runId: "r", clientRequestId: requestId, state: "dormant" };
  await gateway.reply(gateway.take("chatCommand"), { case: "chatAccepted", value: { runId: "r" } });
  // This overtakes the listing, which was read before the prompt came.
  await gateway.push({ case: "inboxEntry", value: dormant });
  await gateway.reply(gateway.take("inboxWatch"), { case: "inboxListing", value: {} });
});
afterEach(() => vi.useRealTimers());

test.each([
  ["still waits", {}, [{ stage: "gateway", waiting: true }]],
  ["has run", { state: "completed", started: true, conversationId: "c" }, [{ conversationId: "c", waiting: false }]],
  ["was withdrawn", { state: "cancelled" }, []],
  ["has expired", { state: "failed", message: "Too late." }, [{ stage: "refused", text: "later", note: "Too late." }]],
  ["is forgotten", { clientRequestId: "other" }, [{ stage: "refused", text: "later" }]],
])("a prompt that %s when its page wakes a day later is not sent again", async (_, change, want) => {
  vi.setSystemTime(Date.now() + 23.5 * 3_600_000);
  await gateway.reconnect();
  await gateway.reply(gateway.take("inboxWatch"), {
    case: "inboxListing",
    value: { entries: [{ ...dormant, ...change }] },
  });
  expect([outbox.prompts.value, gateway.has("chatCommand")]).toMatchObject([want, false]);
});
