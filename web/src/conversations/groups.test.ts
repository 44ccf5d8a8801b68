import { create } from "@bufbuild/protobuf";
import { expect, test } from "vitest";
import { ConversationSummarySchema } from "../gen/patchbay/v2/history_pb";
import { groupConversations } from "./groups";

const now = new Date(2026, 5, 10, 12);

function headings(...items: { id: string; cwd?: string; isPinned?: boolean; updatedAt?: bigint }[]): string[] {
  const summaries = items.map((item) => create(ConversationSummarySchema, { updatedAt: BigInt(+now), ...item }));
  return groupConversations(summaries, "/srv/shop", now).map(
    ({ heading, items }) => `${heading}: ${items.map(({ id }) => id)}`,
  );
}

test("conversations of one folder are grouped by age", () => {
  expect(headings({ id: "a", cwd: "/srv/shop/" }, { id: "b", updatedAt: 1n })).toEqual(["Today: a", "Earlier: b"]);
});

test("conversations of several folders are grouped by folder, and namesakes told apart", () => {
  const items = [{ id: "p", isPinned: true }, { id: "a", cwd: "/x/api" }, { id: "b" }, { id: "c", cwd: "/y/api" }];
  expect(headings(...items, { id: "d", cwd: "/x/api" })).toEqual(["Pinned: p", "x/api: a,d", "shop: b", "y/api: c"]);
});
