import type { Locator } from "@playwright/test";
import jsQR from "jsqr";
import { expectAccessible } from "../support/axe";
import { Chat } from "../support/chat";
import { SCRIPTED_ENGINE } from "../support/patchbay";
import { expect, test } from "../support/phone";

/** Reads a QR code as a camera would, from rows of light and dark dots. */
function scan(light: boolean[][], zoom: number): string {
  const size = (light[0]?.length ?? 0) * zoom;
  const pixels = new Uint8ClampedArray(size * size * 4).map((_, at) => {
    const [y, x] = [Math.floor(at / 4 / size), Math.floor(at / 4) % size];
    return light[Math.floor(y / zoom)]?.[Math.floor(x / zoom)] === false && at % 4 < 3 ? 0 : 255;
  });
  return jsQR(pixels, size, size, { inversionAttempts: "dontInvert" })?.data ?? "unreadable";
}

function scanTerminal(output: string): string {
  const lines = output.split("\n").filter((line) => /^[█▀▄ ]+$/.test(line));
  return scan(
    lines.flatMap((line) => ["█▀", "█▄"].map((lit) => [...line].map((cell) => lit.includes(cell)))),
    4,
  );
}

async function scanScreen(picture: Locator): Promise<string> {
  const light = await picture.evaluate(async (svg) => {
    const size = 256;
    const image = Object.assign(new Image(), {
      src: `data:image/svg+xml,${encodeURIComponent(new XMLSerializer().serializeToString(svg))}`,
    });
    await image.decode();
    const canvas = new OffscreenCanvas(size, size).getContext("2d") as OffscreenCanvasRenderingContext2D;
    canvas.drawImage(image, 0, 0, size, size);
    return Array.from({ length: size }, (_, y) =>
      [...canvas.getImageData(0, y, size, 1).data]
        .filter((_, at) => at % 4 === 0)
        .map((red) => (red > 127 ? 1 : 0))
        .join(""),
    );
  });
  return scan(
    light.map((row) => [...row].map((dot) => dot === "1")),
    1,
  );
}

test("a QR code from the page or the terminal signs a phone in once, until it is revoked @phone", async ({
  patchbay,
  chat,
  page,
  desk,
}) => {
  const gateway = await patchbay.serve();
  patchbay.agent(gateway, SCRIPTED_ENGINE);
  const atDesk = new Chat(desk);
  await desk.goto(gateway.signInUrl);
  await expect(atDesk.composer).toBeVisible();
  await desk.getByRole("link", { name: "Devices and access" }).click();
  await atDesk.button("Pair a device").click();
  await expect(desk.getByText("A phone cannot reach this address.")).toBeVisible();
  await atDesk.button("Show the code").click();
  const link = await scanScreen(desk.getByRole("img", { name: "QR code" }));
  const code = await desk.getByLabel("Pairing code").innerText();

  await page.goto(link);
  await page.getByLabel("Name of this device").fill("Pocket");
  expect(page.url()).not.toContain(code);
  await chat.button("Pair").click();
  await chat.send("run make");
  await chat.button("Approve").click();
  await expect(chat.answers).toContainText("It was allowed.");
  await expect(desk.getByText("Pocket is paired.")).toBeVisible();
  await atDesk.button("Done").click();
  await atDesk.button("Revoke Pocket").click();
  await atDesk.button("Revoke").click();

  await chat.button("Use a pairing code").click();
  await page.getByLabel("Pairing code").fill(code);
  await chat.button("Pair").click();
  await expect(page.getByRole("alert")).toContainText("wrong, used or expired");

  const command = patchbay.admin(gateway, "pair", "--scopes", "admin");
  await expect.poll(() => command.output).toContain("A phone cannot reach that address.");
  await page.goto(scanTerminal(command.output));
  await expect(page.getByRole("alert")).toBeHidden();
  await chat.button("Pair").click();
  await (await chat.sidebar()).getByRole("link", { name: "Devices and access" }).click();
  await expect(page.getByRole("list", { name: "Paired devices" }).getByRole("listitem")).toHaveText([
    /This page uses it/,
  ]);
  const revoked = page.waitForResponse("**/api/device");
  await (await chat.sidebar()).getByRole("button", { name: "Sign out" }).click();
  expect(await (await revoked).json()).toEqual({ revoked: true });
});

test("tokens and agents are managed from a phone @phone", async ({ patchbay, chat, page }) => {
  const gateway = await patchbay.serve();
  await page.goto(gateway.signInUrl);
  await (await chat.sidebar()).getByRole("link", { name: "Devices and access" }).click();
  const dialog = page.getByRole("dialog").filter({ visible: true });
  const agents = page.getByRole("list", { name: "Agents" }).getByRole("listitem");
  await page.getByRole("link", { name: "Agents" }).click();
  await chat.button("Add an agent").click();
  await dialog.getByLabel("Name").fill("Attic");
  await chat.button("Add").click();
  // A new link lists the first agent, which draws the page anew.
  await expect(dialog).toContainText("PATCHBAY_TOKEN=agt_");
  await gateway.program.kill("SIGTERM");
  gateway.program.start();
  await expect(page.locator(".new-chat")).toBeAttached();
  const [, token = "", id = ""] =
    /PATCHBAY_TOKEN=(\S+) .* --agent-id (\S+)/.exec(await dialog.locator("code").innerText()) ?? [];
  await chat.button("Close").click();
  patchbay.agent(gateway, ["--agent-id", id], token);
  await expect(agents).toHaveText([/Attic.*Online · Has its own token/]);
  await chat.button("Rename Attic").click();
  await dialog.getByLabel("Name").fill("Cellar");
  await chat.button("Rename").click();
  await chat.button("New token for Cellar").click();
  await chat.button("Replace").click();
  await expect(dialog).toContainText("PATCHBAY_TOKEN=agt_");
  await chat.button("Close").click();
  await expect(agents).toHaveText([/Cellar.*Offline/]);

  await page.getByRole("link", { name: "Tokens" }).click();
  await chat.button("Add a token").click();
  await dialog.getByLabel("Name").fill("Hall display");
  await dialog.getByLabel("Reaches").selectOption("Cellar");
  await dialog.getByLabel("Expires").selectOption("In 30 days");
  await expectAccessible(page, "a new token");
  await chat.button("Add").click();
  const headers = { authorization: `Bearer ${await dialog.locator("code").first().innerText()}` };
  const status = async (path: string) => (await page.request.get(new URL(path, page.url()).href, { headers })).status();
  expect([await status("api/status"), await status("api/agents")]).toEqual([200, 403]);
  await chat.button("Close").click();
  await expect(page.getByRole("list", { name: "Tokens" })).toContainText(/Hall display.*read · Cellar.*Expires/);
  await chat.button("Revoke Hall display").click();
  await chat.button("Revoke").click();
  await expect(page.getByText("There are no tokens yet.")).toBeVisible();
  expect(await status("api/status")).toBe(401);

  await chat.openNew();
  await chat.send("for the cellar");
  await expect(page.getByText("Waits at the gateway")).toBeVisible();
  await (await chat.sidebar()).getByRole("link", { name: "Devices and access" }).click();
  await page.getByRole("link", { name: "Agents" }).click();
  await chat.button("Remove Cellar").click();
  await chat.button("Remove").click();
  await expect(agents).toHaveCount(0);
  const stranded = (await chat.sidebar()).getByRole("region", { name: "Unsent, for a removed agent" });
  await expect(stranded.getByRole("listitem")).toHaveText(["for the cellar"]);
  await expect(stranded.getByRole("button", { name: "Copy message" })).toBeVisible();
  await expectAccessible(page, "a removed agent's prompts");
  await stranded.getByRole("button", { name: "Discard" }).click();
  await expect(stranded).toBeHidden();
});
