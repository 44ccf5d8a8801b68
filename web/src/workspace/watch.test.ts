import { expect, test, vi } from "vitest";
import { openWorkspace } from "../testing/workspace";
import { ANY_CHANGE, type Change } from "./watch";

async function watching() {
  const { gateway, workspace } = await openWorkspace();
  const changes: Change[] = [];
  workspace.changes.subscribe((change) => changes.push(change));
  const stop = workspace.start();
  const ack = () => gateway.reply(gateway.take("workspaceSubscribe"), { case: "ack", value: { ok: true } });
  const notice = (revision: bigint, fields = {}, agentId = "agent") => {
    const value = { workdir: "/srv/shop", revision, fs: true, changedPaths: ["a.txt"], ...fields };
    return gateway.push({ case: "workspaceActivity", value }, agentId);
  };
  await ack();
  expect(changes.splice(0)).toEqual([ANY_CHANGE]);
  return { gateway, changes, ack, notice, stop };
}

const A_CHANGED = { fs: true, git: false, paths: ["a.txt"] };

test.each([
  ["the next revision", 8n, {}, A_CHANGED],
  ["a revision that went down", 1n, {}, ANY_CHANGE],
  ["a revision that jumped", 10n, {}, ANY_CHANGE],
  ["a truncated list", 8n, { truncated: true }, ANY_CHANGE],
])("%s", async (_, revision, fields, want) => {
  const { changes, notice } = await watching();
  await notice(7n);
  await notice(revision, fields);
  expect(changes).toEqual([A_CHANGED, want]);
});

test("another folder's or agent's notice is ignored", async () => {
  const { changes, notice } = await watching();
  await notice(1n, { workdir: "/srv/other" });
  await notice(1n, {}, "other");
  expect(changes).toEqual([]);
});

test("a new link of either end subscribes again, and only then reloads", async () => {
  const { gateway, changes, ack } = await watching();
  await gateway.reconnect();
  await gateway.refuse(gateway.take("workspaceSubscribe"), "agent offline");
  expect(changes).toEqual([]);
  await gateway.push({ case: "status", value: { agentId: "agent", online: true, sessionId: "new" } });
  await ack();
  expect(changes).toEqual([ANY_CHANGE]);
});

test("stopping unsubscribes for good", async () => {
  const { gateway, stop } = await watching();
  stop();
  expect(gateway.take("workspaceUnsubscribe").payload.value).toMatchObject({ workdir: "/srv/shop" });
  await gateway.reconnect();
  await vi.advanceTimersByTimeAsync(20_000);
  expect(gateway.has("workspaceSubscribe")).toBe(false);
});
