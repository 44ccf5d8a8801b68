import { createECDH, randomBytes } from "node:crypto";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import type { Page } from "@playwright/test";
import { expectAccessible } from "../support/axe";
import { setVisibility } from "../support/line";
import { freePort } from "../support/listen";
import { SCRIPTED_ENGINE } from "../support/patchbay";
import { expect, test } from "../support/phone";
import { LAN_HOST } from "../support/proxies";

test.use({ serviceWorkers: "allow", permissions: ["notifications"] });

/** Stands in for the browser's push service. The endpoint is on this machine, so the gateway must refuse to dial it. */
async function stubSubscriptions(page: Page): Promise<void> {
  const keys = {
    p256dh: createECDH("prime256v1").generateKeys("base64url"),
    auth: randomBytes(16).toString("base64url"),
  };
  await page.addInitScript(
    (json) => {
      const unsubscribe = async () => sessionStorage.removeItem("subscribed");
      const subscription = { options: {}, toJSON: () => json, unsubscribe };
      Object.assign(PushManager.prototype, {
        getSubscription: async () => (sessionStorage.subscribed ? subscription : null),
        subscribe: async ({ applicationServerKey }: { applicationServerKey: Uint8Array }) => {
          sessionStorage.subscribed = applicationServerKey.length;
          return subscription;
        },
      });
    },
    { endpoint: `https://localhost:${await freePort()}/push`, expirationTime: null, keys },
  );
}

const shown = (page: Page) =>
  page.evaluate(async () => {
    const notifications = await (await navigator.serviceWorker.ready).getNotifications();
    return notifications.map(({ title, body }) => `${title} | ${body}`);
  });

test("notifications are turned on, are raised for a hidden tab only, and lead to their conversation @phone", async ({
  patchbay,
  chat,
  page,
  context,
}) => {
  await stubSubscriptions(page);
  const gateway = await patchbay.up(SCRIPTED_ENGINE);
  await page.goto(gateway.signInUrl);
  await (await chat.sidebar()).getByRole("link", { name: "Inbox" }).click();
  await page.getByRole("link", { name: "Notifications are off on this device." }).click();
  await chat.button("Turn on").click();
  await chat.button("Send a test").click();
  await expect(page.getByRole("alert")).toHaveText("Cannot reach the push service: not a public address.");
  expect(await page.evaluate(() => sessionStorage.subscribed)).toBe("65");
  await expectAccessible(page, "this device");

  // The gateway logs each push that its guard refuses, which shows when it tries one.
  const tries = (): number => gateway.program.output.split("notification not delivered").length - 1;
  await chat.openNew();
  await chat.send("watched");
  await chat.expectIdle();
  await expect(page).toHaveTitle("Patchbay");
  await setVisibility(page, "hidden");
  await chat.send("run make");
  await expect.poll(tries).toBe(1);

  const address = page.url();
  const [, agent_id, conversation_id] = /agents\/(.+)\/chat\/(.+)/.exec(address) ?? [];
  await chat.openNew();
  const devtools = await context.newCDPSession(page);
  const registered = new Promise<string>((resolve) =>
    devtools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations: [one] }) => one && resolve(one.registrationId),
    ),
  );
  await devtools.send("ServiceWorker.enable");
  const push = async (notice: object): Promise<unknown> => {
    const data = JSON.stringify({ agent_id, conversation_id, agent_name: "Laptop", title: "run make", ...notice });
    return devtools.send("ServiceWorker.deliverPushMessage", {
      origin: new URL(address).origin,
      registrationId: await registered,
      data,
    });
  };
  // Chromium can lose a notification that is listed while it is being shown, so each try pushes again.
  const expectShown = (notice: object, want: string): Promise<void> =>
    expect(async () => {
      await push(notice);
      await expect.poll(() => shown(page), { timeout: 2000 }).toEqual([want]);
    }).toPass();
  await expectShown({ kind: "failed", detail: "<b>no</b>" }, "A run has failed | Laptop: run make\n<b>no</b>");
  await expectShown({ kind: "approval", detail: "Bash" }, "Allow Bash? | Laptop: run make");

  await context.serviceWorkers()[0]?.evaluate(`registration.getNotifications().then(([notification]) =>
    dispatchEvent(new NotificationEvent("notificationclick", { notification })))`);
  await expect(page).toHaveURL(address);
  await expect(chat.approval).toContainText("make");
  expect(tries()).toBe(1);

  await (await chat.sidebar()).getByRole("button", { name: "Sign out" }).click();
  await expect.poll(() => page.evaluate(() => sessionStorage.subscribed)).toBeUndefined();
});

test("the app is installable, opens without its gateway, and moves to a new release once it is idle @phone", async ({
  patchbay,
  chat,
  page,
  context,
}, info) => {
  const folder = info.outputPath("ui");
  cpSync(new URL("../../dist", import.meta.url), folder, { recursive: true });
  const gateway = await patchbay.serve(["--web-dir", folder]);
  patchbay.agent(gateway, SCRIPTED_ENGINE);
  await page.goto(gateway.signInUrl);
  await page.waitForFunction(() => navigator.serviceWorker.controller);
  const { installabilityErrors } = await (await context.newCDPSession(page)).send("Page.getInstallabilityErrors");
  // Playwright's windows are private ones, in which no site can be installed.
  expect(installabilityErrors.filter(({ errorId }) => errorId !== "in-incognito")).toEqual([]);
  await chat.composer.fill("half a thought");

  await gateway.program.kill("SIGTERM");
  await page.reload();
  await expect(page.getByText("The gateway does not answer yet.")).toBeVisible();
  const index = readFileSync(`${folder}/index.html`, "utf8");
  writeFileSync(
    `${folder}/index.html`,
    index.replace("</head>", '<script type="module" src="./assets/next.js"></script></head>'),
  );
  writeFileSync(`${folder}/assets/next.js`, 'document.documentElement.dataset.release = "next";');
  gateway.program.start();

  await expect(chat.button("Update")).toBeVisible();
  await expect(chat.composer).toHaveValue("half a thought");
  await chat.composer.clear();
  await expect(page.locator("html")).toHaveAttribute("data-release", "next");
  await expect(chat.connection).toHaveText("Connected");
  await expect(chat.button("Update")).toBeHidden();
});

test("over plain HTTP the page says that it needs HTTPS, and how to get it @phone", async ({
  patchbay,
  chat,
  page,
}) => {
  const { signInUrl, port } = await patchbay.up();
  await page.goto(signInUrl.replace("127.0.0.1", LAN_HOST));
  await (await chat.sidebar()).getByRole("link", { name: "Inbox" }).click();
  await page.getByRole("link", { name: "Notifications need HTTPS." }).click();
  await expect(page.getByRole("region", { name: "HTTPS" })).toContainText(`tailscale serve --bg ${port}`);
  await expect(page.getByRole("region", { name: "Install" })).toContainText("Installing needs HTTPS.");
  await expect(chat.button("Turn on")).toBeHidden();
});
