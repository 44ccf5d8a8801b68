// Stylesheets share one namespace, and most load on first use. A name with two meanings then
// changes one part of the page as soon as another has been opened.

import { readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const SOURCE = new URL("..", import.meta.url);
const WORKSPACE = /^(workspace|files|git|terminal|previews)\//;

/** Each class name that the pattern's first group finds in the files with that ending, and its file. */
function classesIn(ending: string, pattern: RegExp): { name: string; file: string }[] {
  return readdirSync(SOURCE, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(ending))
    .flatMap((file) =>
      [...readFileSync(new URL(file, SOURCE), "utf8").matchAll(pattern)]
        .flatMap(([, names = ""]) => names.split(" "))
        .map((name) => ({ name, file })),
    );
}

const styled = classesIn(".css", /^\.([\w-]+)(?: \{|,)$/gm);

test("no class has rules of its own in two stylesheets", () => {
  expect(styled).toContainEqual({ name: "button", file: "ui/controls.css" });
  expect(styled.filter((a) => styled.some((b) => a.name === b.name && a.file !== b.file))).toEqual([]);
});

test("the workspace's classes are not used outside it", () => {
  const own = new Set(styled.filter(({ file }) => WORKSPACE.test(file)).map(({ name }) => name));
  const used = classesIn(".tsx", /className="([^"]+)"/g).filter(({ name }) => own.has(name));
  expect(used).toContainEqual({ name: "toolbar", file: "git/GitPanel.tsx" });
  expect(used.filter(({ file }) => !WORKSPACE.test(file))).toEqual([]);
});
