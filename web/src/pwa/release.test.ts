import { afterEach, expect, test, vi } from "vitest";
import { ScriptedGateway } from "../testing/gateway";
import { cutShort } from "../testing/http";
import { Release } from "./release";

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

/** Stands in for a page, whose text is the address of its one script. */
function page(script: string): unknown {
  return { querySelectorAll: () => (script ? [{ getAttribute: () => script }] : []) };
}

test("a new release is found although the first look was cut short", async () => {
  vi.useFakeTimers();
  vi.stubGlobal("document", page("old.js"));
  vi.stubGlobal(
    "DOMParser",
    class {
      parseFromString = page;
    },
  );
  vi.stubGlobal("fetch", vi.fn(async () => new Response("new.js")).mockResolvedValueOnce(cutShort()));
  const gateway = new ScriptedGateway();
  gateway.link.start();
  await gateway.greet();
  const release = new Release(gateway.link, () => true);
  release.start();
  await vi.advanceTimersByTimeAsync(5000);
  expect(release.outdated.value).toBe(true);
});
