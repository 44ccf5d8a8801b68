import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { expect, test } from "./support/test";

test("the manual's script runs as written, and its conversation shows in the page", async ({ page, patchbay }) => {
  const gateway = await patchbay.up(SCRIPTED_ENGINE);
  await page.goto(gateway.signInUrl);
  await expect(page.getByText("What shall we work on?")).toBeVisible();

  const manual = readFileSync(new URL("../../docs/json-link.md", import.meta.url), "utf8");
  const script = join(patchbay.project, "ask.mjs");
  writeFileSync(script, /```js\n([^`]+)```/.exec(manual)?.[1] ?? "");
  const env = { URL: `ws://127.0.0.1:${gateway.port}`, TOKEN: gateway.signInUrl.split("=")[1] };
  const run = promisify(execFile)(process.execPath, ["--experimental-websocket", script, "from a script"], { env });
  expect((await run).stdout).toBe("You said: from a script\n");

  await page.getByRole("link", { name: "from a script" }).click();
  await expect(page.getByText("You said: from a script")).toBeVisible();
});
