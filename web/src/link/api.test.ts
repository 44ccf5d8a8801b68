import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Fetched } from "../state/fetched";
import { cutShort } from "../testing/http";
import { gatewayApi } from "./api";

beforeEach(() => void vi.useFakeTimers());
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

/** A list on screen whose second fetch fails in this way. */
async function failOnce(failure: () => Promise<Response>): Promise<Fetched<unknown>> {
  const reply = (n: number) => async (): Promise<Response> => Response.json({ n });
  vi.stubGlobal("fetch", vi.fn(reply(2)).mockImplementationOnce(reply(1)).mockImplementationOnce(failure));
  const list = new Fetched(() => gatewayApi("http://gateway.test/")("GET", "tokens"));
  list.show();
  await vi.advanceTimersByTimeAsync(0);
  list.invalidate();
  await vi.advanceTimersByTimeAsync(0);
  return list;
}

test.each([
  ["no network", () => Promise.reject(new TypeError("Failed to fetch")), "did not answer"],
  ["a reply that is cut short", async () => cutShort(), "did not answer"],
  ["a proxy without its gateway", async () => new Response("<html>", { status: 502 }), "status 502"],
])("a list stays through %s, and is fetched again", async (_, failure, problem) => {
  const list = await failOnce(failure);
  expect(list.state.value).toEqual({ value: { n: 1 }, problem: expect.stringContaining(problem) });
  await vi.advanceTimersByTimeAsync(1000);
  expect(list.state.value).toEqual({ value: { n: 2 }, problem: "" });
});

test("a refusal is final, and gives the gateway's reason", async () => {
  const list = await failOnce(async () => Response.json({ error: "this takes the admin scope" }, { status: 403 }));
  await vi.advanceTimersByTimeAsync(60_000);
  expect(list.state.value).toEqual({ value: undefined, problem: "This takes the admin scope." });
});
