import { startNginx } from "./support/nginx";
import { SCRIPTED_ENGINE } from "./support/patchbay";
import { LAN_HOST } from "./support/proxies";
import { expect, test } from "./support/test";

for (const [block, prefix] of Object.entries({
  root: "",
  "prefix kept": "/patchbay",
  "prefix stripped": "/patchbay",
})) {
  test(`a browser chats with an agent, both through nginx: ${block}`, async ({ patchbay, chat, page }) => {
    const gateway = await patchbay.serve(prefix ? ["--base-path", prefix] : []);
    const nginx = await startNginx(block, gateway.port);
    try {
      patchbay.agent({ ...gateway, port: nginx.port, prefix }, SCRIPTED_ENGINE);
      await page.goto(`http://${LAN_HOST}:${nginx.port}${prefix}/${new URL(gateway.signInUrl).hash}`);
      await chat.send("code\n\n```go\nvar proxied = true\n```");
      await expect(chat.answers).toContainText("var proxied = true");
      await page.reload();
      await expect(chat.answers).toContainText("var proxied = true");
    } finally {
      await nginx.stop();
    }
  });
}
