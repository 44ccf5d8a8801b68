import type { Page } from "@playwright/test";
import { Desktop } from "./support/desktop";
import { freePort } from "./support/listen";
import { TOKEN } from "./support/patchbay";
import { LAN_HOST } from "./support/proxies";
import { type Site, startApp, startVite } from "./support/site";
import { test as base, expect } from "./support/test";

type Place = "the prefix" | "a second port" | "a host of its own";

/** Signs the browser in, and returns the address that opens each site's tunnel. */
type Publish = (place: Place, ...sites: Site[]) => Promise<string[]>;

const test = base.extend<{ publish: Publish }>({
  publish: async ({ patchbay, page, chat }, use) => {
    const desktop = new Desktop();
    const running: { stop(): unknown }[] = [desktop];
    await use(async (place, ...sites) => {
      running.push(...sites);
      const port = place === "the prefix" ? 0 : await freePort();
      const { signInUrl } = await patchbay.serve([
        ...(port ? ["--tunnel-addr", `127.0.0.1:${port}`] : []),
        ...(place === "a host of its own" ? ["--tunnel-origin", `http://*.${LAN_HOST}:${port}`] : []),
      ]);
      await page.goto(signInUrl);
      await expect(chat.connection).toHaveText("Connected");
      expect(await storedTokens(page)).toContain(TOKEN);
      const { origin } = new URL(signInUrl);
      const paths = await desktop.publish(origin, ...sites.map(({ url }) => url));
      return paths.map((path) => `${origin}${path}.patchbay/open`);
    });
    await page.close();
    for (const each of running) await each.stop();
  },
});

/** What a page's scripts can find in its own storage, and in that of a frame of its own. */
function storedTokens(page: Page): Promise<string> {
  return page.evaluate(() => {
    const frame = document.createElementNS("http://www.w3.org/1999/xhtml", "iframe") as HTMLIFrameElement;
    document.documentElement.append(frame);
    const found = [window, frame.contentWindow].map((owner) => {
      try {
        return Object.values(owner?.localStorage ?? {}).join();
      } catch (error) {
        return (error as Error).name;
      }
    });
    return found.join(" | ");
  });
}

test("a tunnelled page cannot read the gateway's token", async ({ publish, page }) => {
  const [open = ""] = await publish("the prefix", await startApp("app"));
  const gateway = new URL("/", open).href;

  // An SVG is not rewritten, so nothing but the sandbox stands between it and the real storage.
  await page.goto(`${open}/dot.svg`);
  expect(await storedTokens(page)).toBe("SecurityError | SecurityError");

  await page.goto(open);
  expect(page.url()).toMatch(`${gateway}t/`);
  expect(await storedTokens(page)).toBe(" | SecurityError");

  const opened = page.waitForEvent("popup");
  const popup = await page.evaluateHandle((url) => window.open(url), gateway);
  await expect((await opened).getByRole("status", { name: "Connection" })).toHaveText("Connected");
  await expect(popup.evaluate((gatewayPage) => gatewayPage?.localStorage.length)).rejects.toThrow("SecurityError");
});

test("an app's styles, modules, requests and sockets work in the sandbox", async ({ publish, page }) => {
  const [open = ""] = await publish("the prefix", await startApp("app"));
  await page.goto(`${open}/login`);
  await expect(page.getByRole("heading")).toHaveCSS("color", "rgb(1, 2, 3)");
  const results = await page.evaluate(async (module) => {
    const first = (source: EventTarget, name: string) =>
      new Promise<MessageEvent>((resolve) => source.addEventListener(name, (event) => resolve(event as MessageEvent)));
    const put = await fetch("/put?a=1", {
      method: "PUT",
      headers: { "X-Own": "1" },
      body: "x",
      credentials: "include",
    });
    const xhr = new XMLHttpRequest();
    xhr.open("GET", "/xhr");
    xhr.send();
    await first(xhr, "loadend");
    const image = Object.assign(new Image(), { src: "/dot.svg" });
    await image.decode();
    localStorage.setItem("theme", "dark");
    return [
      await put.text(),
      await (await fetch(new Request("/post", { method: "POST", body: "y" }))).text(),
      xhr.responseText,
      (await import(module)).inner,
      (await first(new EventSource("/events"), "message")).data,
      (await first(new WebSocket(`ws://${location.host}/live`), "message")).data,
      image.naturalWidth,
      localStorage.getItem("theme"),
      document.compatMode,
    ];
  }, "/outer.js");
  expect(results).toEqual([
    "PUT /put?a=1 x",
    "POST /post y",
    "GET /xhr",
    "imported",
    "streamed",
    "socket at /live",
    7,
    "dark",
    "CSS1Compat",
  ]);

  // The session's cookie, which none of those had, goes with what the user opens.
  await page.goto(`${page.url()}echo`);
  await expect(page.locator("body")).toHaveText("GET /echo session=1");
});

for (const place of ["a second port", "a host of its own"] as const) {
  test(`on ${place} an app has cookies and storage, but not the token`, async ({ publish, page }) => {
    const [one = "", other = ""] = await publish(place, await startApp("one"), await startApp("other"));
    await page.goto(`${one}/login`);
    await expect(page.getByRole("heading")).toHaveText("one");
    expect(new URL(page.url()).pathname).toBe("/");
    await page.evaluate(() => localStorage.setItem("theme", "dark"));
    await page.reload();
    expect(await storedTokens(page)).toBe("dark | dark");
    expect(await page.evaluate(async () => (await fetch("/api/status")).text())).toBe("GET /api/status session=1");

    await page.goto(other);
    await expect(page.getByRole("heading")).toHaveText("other");
    expect(await storedTokens(page)).toBe(place === "a second port" ? "dark | dark" : " | ");
  });
}

for (const place of ["the prefix", "a second port", "a host of its own"] as const) {
  test(`Vite updates a page in place on ${place}`, async ({ publish, patchbay, page }) => {
    const vite = await startVite(patchbay.project);
    const [open = ""] = await publish(place, vite);
    const connected = page.waitForEvent("console", (message) => message.text() === "[vite] connected.");
    await page.goto(open);
    await expect(page.getByRole("heading")).toHaveText("first");
    await expect(page).toHaveTitle("classic");
    await page.getByRole("textbox").fill("kept");
    await connected;
    vite.edit("second");
    await expect(page.getByRole("heading")).toHaveText("second");
    await expect(page.getByRole("textbox")).toHaveValue("kept");
  });
}
