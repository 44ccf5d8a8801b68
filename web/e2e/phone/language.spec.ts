import { SCRIPTED_ENGINE } from "../support/patchbay";
import { expect, test } from "../support/test";

test.use({ locale: "zh-CN", serviceWorkers: "allow", permissions: ["notifications"] });

test("a Chinese browser gets Chinese, also without its gateway, until English is chosen @phone", async ({
  patchbay,
  chat,
  page,
  context,
}) => {
  const gateway = await patchbay.serve();
  patchbay.agent(gateway, SCRIPTED_ENGINE);
  const root = new URL("/", gateway.signInUrl);
  const devtools = await context.newCDPSession(page);
  const registered = new Promise<string>((resolve) =>
    devtools.on(
      "ServiceWorker.workerRegistrationUpdated",
      ({ registrations: [one] }) => one && resolve(one.registrationId),
    ),
  );
  await devtools.send("ServiceWorker.enable");
  const expectHeadline = (want: string): Promise<void> =>
    expect(async () => {
      const push = { origin: root.origin, registrationId: await registered, data: '{"kind":"failed"}' };
      await devtools.send("ServiceWorker.deliverPushMessage", push);
      const shown = () =>
        page.evaluate(async () => (await (await navigator.serviceWorker.ready).getNotifications())[0]?.title);
      await expect.poll(shown, { timeout: 1000 }).toBe(want);
    }).toPass({ timeout: 20_000 });

  await page.goto(root.href);
  await expect(page.getByText("打开 patchbay 启动时输出的链接")).toBeVisible();
  await expect(page.locator("html")).toHaveAttribute("lang", "zh-CN");
  await page.getByLabel("令牌或登录链接").fill(gateway.signInUrl);
  await chat.button("登录").click();
  await page.getByRole("textbox", { name: "消息", exact: true }).fill("你好");
  await chat.button("发送").click();
  await expect(chat.button("对话操作")).toBeVisible();
  await page.goto(`${root}#/inbox`);
  await expect(page.getByRole("region", { name: "已结束" })).toContainText(/你好\d\d:\d\d(?!\s?[AP]M)/);
  await expectHeadline("运行失败");

  await page.getByRole("link", { name: "本设备的通知已关闭。" }).click();
  await devtools.send("Network.clearBrowserCache");
  await gateway.program.kill("SIGTERM");
  await page.reload();
  await expect(page.getByText("网关尚未响应。")).toBeVisible();
  gateway.program.start();
  await expect(page.getByRole("status", { name: "连接" })).toHaveText("已连接");

  await page.getByLabel("语言").selectOption("English");
  await expect(page.getByLabel("Language")).toHaveValue("en");
  await expectHeadline("A run has failed");
  await page.reload();
  await expect(page.getByRole("heading", { name: "Install the app" })).toBeVisible();
  await expect(page.locator("html")).toHaveAttribute("lang", "en");
});
