import { afterEach, expect, test, vi } from "vitest";
import { afterNextFrame } from "./useStore";

afterEach(() => {
  vi.unstubAllGlobals();
  vi.useRealTimers();
});

test("a flood of changes asks for one frame and tells each reader once, in a task after it", () => {
  vi.useFakeTimers();
  const frames: (() => void)[] = [];
  vi.stubGlobal("requestAnimationFrame", (paint: () => void) => frames.push(paint));
  const readers = [vi.fn(), vi.fn()];
  const told = (): number[] => readers.map((reader) => reader.mock.calls.length);
  for (let change = 0; change < 1000; change++) readers.forEach(afterNextFrame);
  frames[0]?.();
  expect(told()).toEqual([0, 0]);
  readers.forEach(afterNextFrame);
  vi.runAllTimers();
  expect(told()).toEqual([1, 1]);
  expect(frames).toHaveLength(1);
});
