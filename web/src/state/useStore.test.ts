import { afterEach, expect, test, vi } from "vitest";
import { onNextFrame } from "./useStore";

afterEach(() => vi.unstubAllGlobals());

test("a flood of changes asks for one frame and tells each reader once", () => {
  const frames: (() => void)[] = [];
  vi.stubGlobal("requestAnimationFrame", (paint: () => void) => frames.push(paint));
  const readers = [vi.fn(), vi.fn()];
  for (let change = 0; change < 1000; change++) readers.forEach(onNextFrame);
  expect(frames).toHaveLength(1);
  frames[0]?.();
  expect(readers.map((reader) => reader.mock.calls.length)).toEqual([1, 1]);
});
