import { expect, test } from "vitest";
import { isSendKey } from "./keys";

const enter = { key: "Enter", keyCode: 13, isComposing: false, shiftKey: false, ctrlKey: false, metaKey: false };

test.each([
  ["Enter", {}, false, true],
  ["Shift+Enter", { shiftKey: true }, false, false],
  ["Enter in a composition", { isComposing: true }, false, false],
  ["Safari's Enter that ends a composition", { keyCode: 229 }, false, false],
  ["Enter on a phone", {}, true, false],
  ["Cmd+Enter on a tablet", { metaKey: true }, true, true],
])("%s", (_, press, touch, want) => {
  expect(isSendKey({ ...enter, ...press }, touch)).toBe(want);
});
