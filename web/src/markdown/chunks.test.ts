import { renderToStaticMarkup } from "react-dom/server";
import { expect, test, vi } from "vitest";
import { seeded } from "../testing/events";
import { Chunker, codeIn, slabs } from "./chunks";
import { drawMarkdown } from "./draw";

// The real block reads a store, which a server's render cannot.
vi.mock("./CodeBlock", () => ({ CodeBlock: ({ language, code }: Record<string, string>) => `<${language}|${code}>` }));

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
  return renderToStaticMarkup(drawMarkdown(markdown));
}

test("chunks draw the same as the whole, and stay put as the text grows", () => {
  for (let seed = 1; seed <= 15; seed++) {
    const random = seeded(seed);
    const text = Array.from({ length: 100 }, () => BLOCKS[random(BLOCKS.length)]).join("\n\n");
    const chunks = new Chunker().split(text);
    expect(chunks.length, `seed ${seed}`).toBeGreaterThan(1);
    expect(chunks.map(html).join(""), `seed ${seed}`).toBe(html(text));
    const growing = new Chunker();
    for (let length = 0; length < text.length; length += random(400)) {
      const settled = growing.split(text.slice(0, length)).slice(0, -1);
      expect(chunks.slice(0, settled.length), `seed ${seed}`).toEqual(settled);
    }
    expect(growing.split(text), `seed ${seed}`).toEqual(chunks);
    expect(growing.split("another text")).toEqual(["another text"]);
  }
}, 30_000);

test("a long list is cut between items, and keeps its numbers", () => {
  const [first = "", second = ""] = new Chunker().split(
    Array.from({ length: 300 }, (_, n) => `${n + 1}. an item\n`).join(""),
  );
  expect(html(second)).toContain(`<ol start="${first.split("\n").length}">`);
});

test.each(["[1]: https://example.com", "[^1]: a note\n"])("the definition %j is noticed", (definition) => {
  const chunker = new Chunker();
  chunker.split("```\n[1]: code\n```\n");
  expect(chunker.hasDefinitions).toBe(false);
  chunker.split(`words\n\n${definition}`);
  expect(chunker.hasDefinitions).toBe(true);
});

test.each(["```js\na\n\nb\n```\n", "```js,x y\na\n```", "~~~\na\n", "````\n```\nb", "```\n```\n", "```\n"])(
  "the code of %j is what the parser finds",
  (chunk) => {
    const { language, code } = codeIn(chunk) ?? {};
    expect(html(chunk)).toBe(`&lt;${language}|${code}&gt;`);
  },
);

test("slabs end with lines, and lose nothing", () => {
  expect(slabs("ab\ncd\nef\ng", 3)).toEqual(["ab\ncd\n", "ef\ng"]);
});

test.each([
  ["*a* **b** ~~c~~ `d` &amp;", "<p><em>a</em> <strong>b</strong> <del>c</del> <code>d</code> &amp;</p>"],
  ["- a\n- b", "<ul><li>a</li><li>b</li></ul>"],
  ["| a |\n|--:|\n| 1 | 2 |", '<tbody><tr><td class="right">1</td></tr></tbody>'],
  ["[a][1]\n\n[1]: https://example.com", '<a href="https://example.com" target="_blank" rel="noopener noreferrer">a'],
  ["[a][1] ![b][1]\n\n[1]: javascript:x", "<p>a [image: b]</p>"],
  ["a[^n]\n\n[^n]: b", '<p>a<sup>n</sup></p><div class="footnote"><sup>n</sup><p>b</p></div>'],
])("%j is drawn", (markdown, want) => expect(html(markdown)).toContain(want));
