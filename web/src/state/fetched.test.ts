import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { RequestError } from "../link/errors";
import { Fetched } from "./fetched";
import { Limiter } from "./limiter";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function counting(): Fetched<number> {
  let count = 0;
  return new Fetched(async () => ++count);
}

test("hidden, it only marks itself stale; shown, it fetches once and never polls", async () => {
  const fetched = counting();
  const hide = fetched.show();
  await vi.advanceTimersByTimeAsync(3_600_000);
  hide();
  fetched.invalidate();
  fetched.invalidate();
  await vi.advanceTimersByTimeAsync(3_600_000);
  expect(fetched.state.value.value).toBe(1);
  fetched.show()();
  await vi.advanceTimersByTimeAsync(0);
  fetched.show();
  await vi.advanceTimersByTimeAsync(0);
  expect(fetched.state.value.value).toBe(2);
});

test("a fetch that began before a write does not undo it", async () => {
  const fetched = counting();
  const seen: unknown[] = [];
  fetched.state.subscribe(({ value }) => seen.push(value));
  fetched.show();
  fetched.replace(100);
  await vi.advanceTimersByTimeAsync(0);
  expect(seen).toEqual([100, 2]);
});

test("an outage keeps the value and is retried; a refusal drops it and is not", async () => {
  const fetch = vi
    .fn<() => Promise<string>>()
    .mockResolvedValueOnce("text")
    .mockRejectedValueOnce(new RequestError("gateway", "agent offline"))
    .mockRejectedValue(new RequestError("agent", "no such file"));
  const fetched = new Fetched(fetch);
  fetched.show();
  fetched.invalidate();
  await vi.advanceTimersByTimeAsync(0);
  expect(fetched.state.value).toEqual({ value: "text", problem: "The agent is offline." });
  await vi.advanceTimersByTimeAsync(60_000);
  expect(fetched.state.value).toEqual({ problem: "no such file" });
  expect(fetch).toHaveBeenCalledTimes(3);
});

test("a limiter passes a failed task's place on", async () => {
  const limiter = new Limiter(1);
  const second = vi.fn(async () => "ran");
  const results = Promise.allSettled([
    limiter.run(() => new Promise((_, fail) => setTimeout(fail, 10))),
    limiter.run(second),
  ]);
  await vi.advanceTimersByTimeAsync(9);
  expect(second).not.toHaveBeenCalled();
  await vi.advanceTimersByTimeAsync(1);
  expect((await results).map(({ status }) => status)).toEqual(["rejected", "fulfilled"]);
});
