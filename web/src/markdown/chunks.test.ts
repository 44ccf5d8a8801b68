import { createElement } from "react";
import { renderToStaticMarkup } from "react-dom/server";
import ReactMarkdown from "react-markdown";
import remarkGfm from "remark-gfm";
import { expect, test } from "vitest";
import { seeded } from "../testing/events";
import { splitChunks } from "./chunks";

const BLOCKS = [
  "Some words. ".repeat(40),
  "# Heading",
  "- one\n\n- two\n\n  more",
  "1. one\n\n2. two\n\n   ```\n   a\n\n   b\n   ```",
  "```js\nfirst\n\nsecond\n```",
  "````\n```\n\ninner\n\n```\n````",
  "~~~\n```\n\ntilde\n~~~",
  "```inline``` code",
  "| a | b |\n|---|---|\n| 1 | 2 |",
  "> quote\n>\n> more",
];

function html(markdown: string): string {
  return renderToStaticMarkup(createElement(ReactMarkdown, { remarkPlugins: [remarkGfm] }, markdown));
}

test("chunks draw the same as the whole, and stay put as the text grows", () => {
  for (let seed = 1; seed <= 15; seed++) {
    const random = seeded(seed);
    const text = Array.from({ length: 100 }, () => BLOCKS[random(BLOCKS.length)]).join("\n\n");
    const chunks = splitChunks(text);
    expect(chunks.length, `seed ${seed}`).toBeGreaterThan(1);
    expect(chunks.map(html).join("\n"), `seed ${seed}`).toBe(html(text));
    const settled = splitChunks(text.slice(0, random(text.length))).slice(0, -1);
    expect(chunks.slice(0, settled.length), `seed ${seed}`).toEqual(settled);
  }
}, 30_000);

test("text with a link definition stays in one piece", () => {
  expect(splitChunks(`[a][1] ${"word ".repeat(400)}\n\nmore\n\n[1]: https://example.com`)).toHaveLength(1);
});
