import { afterEach, expect, test, vi } from "vitest";
import { memoryStorage } from "./storage";

afterEach(() => vi.unstubAllGlobals());

function loadPage() {
  vi.resetModules();
  return import("./kept");
}

test("a text outlives a reload until it is forgotten", async () => {
  const { get, set, remove } = memoryStorage();
  vi.stubGlobal("sessionStorage", { getItem: get, setItem: set, removeItem: remove });
  (await loadPage()).keep("a", "typed");
  const page = await loadPage();
  expect([page.kept("a"), page.kept("b")]).toEqual(["typed", undefined]);
  page.forget("a");
  expect((await loadPage()).kept("a")).toBeUndefined();
});

test("without storage a text lasts as long as the page", async () => {
  vi.stubGlobal("sessionStorage", undefined);
  const { keep, kept } = await loadPage();
  keep("a", "typed");
  expect(kept("a")).toBe("typed");
});
