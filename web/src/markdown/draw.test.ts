import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import { drawMarkdown } from "./draw";

const BLOCK = '<p class="unparsed">&lt;div&gt;\n  a\n&lt;/div&gt;</p>';

test.each([
  ["<div>\n  a\n</div>", BLOCK],
  ["> <div>\n>   a\n> </div>", `<blockquote>${BLOCK}</blockquote>`],
  ["- <div>\n    a\n  </div>", `<ul><li>${BLOCK}</li></ul>`],
  ["a <b>c</b>", "<p>a &lt;b&gt;c&lt;/b&gt;</p>"],
])("the HTML in %j stays text, and a block of it keeps its lines", (markdown, want) => {
  expect(renderToStaticMarkup(drawMarkdown(markdown))).toBe(want);
});
