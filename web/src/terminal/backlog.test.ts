import { expect, test } from "vitest";
import { Backlog, MAX_BACKLOG_BYTES, MAX_ROWS, SCROLLBACK_LINES } from "./backlog";

/** What a screen gets if all of the output arrives while it is busy with the first piece. */
function drawn(...chunks: string[]): string {
  const waiting: (() => void)[] = [];
  let text = "";
  const backlog = new Backlog((bytes, _, done) => {
    text += new TextDecoder().decode(bytes);
    waiting.push(done);
  });
  for (const chunk of chunks) backlog.write(new TextEncoder().encode(chunk), false);
  while (waiting.length > 0) waiting.shift()?.();
  return text;
}

const numbered = (count: number): string => Array.from({ length: count }, (_, line) => `line ${line}\r\n`).join("");

test("all that fits the scrollback is drawn", () => {
  expect(drawn("a", numbered(SCROLLBACK_LINES), "z")).toBe(`a${numbered(SCROLLBACK_LINES)}z`);
});

test("a flood is cut down to what stays in the scrollback, and keeps its escape sequences whole", () => {
  const flood = numbered(100_000);
  const text = drawn("a", flood, "\x1b[3", `1m${flood}`);
  expect(text.length).toBeLessThan(flood.length / 8);
  expect(text).toContain("\x1b[31m");
  const kept = -SCROLLBACK_LINES - MAX_ROWS;
  expect(text.split("\n").slice(kept)).toEqual(flood.split("\n").slice(kept));
});

test("a backlog that cannot be cut down is bounded, and the screen starts afresh", () => {
  expect(drawn("a", "x".repeat(MAX_BACKLOG_BYTES + 1), "z")).toBe("a\x1bcz");
});
