import { readdirSync } from "node:fs";
import type { Locator } from "@playwright/test";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { PNG } from "./support/project";
import { expect, test } from "./support/workspace";

/** Hands the page a file as the browser does when one is dropped or pasted. */
function give(target: Locator, way: "drop" | "paste", name: string, content: Buffer): Promise<void> {
  return target.evaluate(
    (element, { way, name, bytes }) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], name));
      const init = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
      element.dispatchEvent(way === "drop" ? new DragEvent(way, init) : new ClipboardEvent(way, init));
    },
    { way, name, bytes: [...content] },
  );
}

test("picked, dropped and pasted files reach the engine, and stay out of the workspace @phone", async ({
  patchbay,
  project,
  chat,
  page,
}) => {
  await page.goto((await patchbay.up(SCRIPTED_ENGINE)).signInUrl);
  await chat.composer.fill("context");
  const waiting = page.getByRole("list", { name: "Files to send" }).getByRole("listitem");
  const picking = page.waitForEvent("filechooser");
  await chat.button("Attach files").click();
  await (await picking).setFiles({ name: "größe.txt", mimeType: "text/plain", buffer: Buffer.from("picked") });
  await give(page.getByRole("heading", { name: "New chat" }), "drop", "log.txt", Buffer.from("dropped"));
  await give(chat.composer, "paste", "shot.png", PNG);
  await expect(waiting).toHaveText([/6 bytes/, /7 bytes/, /shot.png.*bytes/]);

  await page.reload();
  await chat.button("Send").click();
  const answer = `In storefront. größe.txt has 6 bytes. log.txt has 7 bytes. shot.png has ${PNG.length} bytes.`;
  await chat.expectAnswer(answer);
  await expect(waiting).toHaveCount(0);
  expect(readdirSync(project.root)).toEqual([]);

  await page.reload();
  await expect(chat.prompts).toHaveText(["context"]);
  await chat.button("Edit message").click();
  await page.getByLabel("Edited message").fill("context again");
  await chat.button("Resend").click();
  await expect(chat.prompts).toHaveText(["context again"]);
  await chat.expectIdle();
  await chat.expectAnswer(answer);
  await page.getByRole("list", { name: "Attached files" }).getByRole("button", { name: "shot.png" }).click();
  await expect(page.getByRole("img", { name: "shot.png" })).toHaveJSProperty("naturalWidth", 2);
});

test("an upload shows its progress, and one that fails holds the message back", async ({
  patchbay,
  network,
  chat,
  page,
  context,
}) => {
  await page.goto(await network.reach((await patchbay.up(SCRIPTED_ENGINE)).signInUrl));
  await chat.composer.fill("context");
  const browser = await context.newCDPSession(page);
  const throttle = (uploadThroughput: number): Promise<unknown> =>
    browser.send("Network.emulateNetworkConditions", {
      offline: false,
      latency: 0,
      downloadThroughput: -1,
      uploadThroughput,
    });
  await browser.send("Network.enable");
  await throttle(100_000);
  const buffer = Buffer.alloc(4_000_000, "a line\n");
  await page.locator("input[type=file]").setInputFiles({ name: "big.log", mimeType: "text/plain", buffer });
  const progress = page.getByRole("progressbar", { name: "Uploading big.log" });
  await expect.poll(async () => Number(await progress.getAttribute("value"))).toBeGreaterThan(0);
  await expect(chat.button("Send")).toBeDisabled();

  network.cut();
  await throttle(-1);
  await expect(page.getByRole("alert")).toHaveText("The connection was lost.");
  await expect(chat.button("Send")).toBeDisabled();
  network.restore();
  await chat.button("Retry big.log").click();
  await give(chat.composer, "drop", "core.bin", Buffer.from([0, 1, 2, 255]));
  await expect(page.getByRole("alert")).toContainText("core.bin");
  await chat.button("Remove core.bin").click();
  await chat.button("Send").click();
  await chat.expectAnswer("In storefront. big.log has 4000000 bytes.");
});
