import { expect, test } from "vitest";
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
