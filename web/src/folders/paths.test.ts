import { expect, test } from "vitest";
import { stepUp } from "./browse";
import { baseName, dirName, parentFolder, pathKey } from "./paths";

test.each([
  [" /srv/Shop/ ", "/srv/Shop"],
  ["/", "/"],
  ["/srv/a\\b", "/srv/a\\b"],
  ["\\\\?\\C:\\Code\\Shop\\", "c:/code/shop"],
])("the key of %j is %j", (path, want) => expect(pathKey(path)).toBe(want));

test.each([
  ["/srv/shop", "/srv", "shop"],
  ["/srv", "/", "srv"],
  ["/", "/", "/"],
  ["/srv/a\\b", "/srv", "a\\b"],
  ["C:\\Code\\Shop", "C:\\Code", "Shop"],
  ["C:\\Code", "C:\\", "Code"],
  ["C:\\", "C:\\", "C:"],
])("%j is in %j and is called %j", (path, parent, name) => {
  expect([parentFolder(path), baseName(path)]).toEqual([parent, name]);
});

test("the folder part of a relative path", () => {
  expect(["a", "a/b/c", "a/b/"].map(dirName)).toEqual(["", "a/b", "a"]);
});

test("browsing goes up as far as a root and no further", () => {
  const roots = ["/srv/shop"];
  const parents = ["/srv/shop/api", "/srv/shop", "/srv/shopping/api"].map((path) => stepUp(path, roots));
  expect(parents).toEqual(["/srv/shop", undefined, undefined]);
});
