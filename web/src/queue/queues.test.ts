import { expect, test, vi } from "vitest";
import { openWorkspace } from "../testing/workspace";
import { Queues } from "./queues";

const snapshotOf = (ids: string[]) => JSON.stringify({ items: ids.map((id) => ({ id })) });

async function refreshing() {
  const { gateway } = await openWorkspace();
  const queues = new Queues(gateway.link);
  queues.start();
  void queues.refresh("agent", "c");
  return {
    push: (...ids: string[]) =>
      gateway.push({ case: "chatQueueEvent", value: { conversationId: "c", snapshotJson: snapshotOf(ids) } }),
    answer: (...ids: string[]) =>
      gateway.answer({ case: "chatQueueResp", value: { accepted: true, snapshotJson: snapshotOf(ids) } }),
    shown: () => queues.of("agent", "c").map(({ id }) => id),
  };
}

test("the gateway's copy of a queue that is gone gives way to the agent's answer", async () => {
  const { push, answer, shown } = await refreshing();
  await push("gone");
  await answer();
  await answer();
  expect(shown()).toEqual([]);
});

test("an answer never replaces a push that has overtaken it", async () => {
  const { push, answer, shown } = await refreshing();
  await push("a");
  await answer();
  await push("a", "b");
  await answer("a");
  expect(shown()).toEqual(["a", "b"]);
});

test("an edit is renewed each minute and on each new link, until it ends", async () => {
  const { gateway } = await openWorkspace();
  const onGone = vi.fn();
  const stop = new Queues(gateway.link).holdEdit("agent", "c", "item", onGone);
  const renewed = (errorCode = "") =>
    gateway.answer({ case: "chatQueueResp", value: { accepted: !errorCode, errorCode } });
  const passMinute = async (): Promise<void> => {
    for (let beat = 0; beat < 4; beat++) {
      await vi.advanceTimersByTimeAsync(15_000);
      await gateway.push({ case: "ping", value: {} });
    }
  };
  await renewed();
  await passMinute();
  expect((await renewed()).value).toMatchObject({ action: "edit_begin", conversationId: "c", itemId: "item" });
  expect(onGone).not.toHaveBeenCalled();
  await gateway.reconnect();
  await renewed("not_found");
  expect(onGone).toHaveBeenCalledOnce();
  stop();
  await passMinute();
  expect(gateway.has("agentRequest")).toBe(false);
});
