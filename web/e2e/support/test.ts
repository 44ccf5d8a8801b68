import { test as base, expect, type Page } from "@playwright/test";
import { Chat } from "./chat";
import { ScriptedModel } from "./model";
import { Patchbay } from "./patchbay";
import { Network } from "./proxies";

interface Fixtures {
  patchbay: Patchbay;
  model: ScriptedModel;
  network: Network;
  chat: Chat;
}

export const test = base.extend<Fixtures>({
  // biome-ignore lint/correctness/noEmptyPattern: Playwright reads a fixture's needs from this pattern
  patchbay: async ({}, use, info) => {
    const patchbay = new Patchbay();
    await use(patchbay);
    await patchbay.stop();
    if (info.status === info.expectedStatus) return;
    for (const { output } of patchbay.programs) await info.attach("patchbay", { body: output });
  },

  // biome-ignore lint/correctness/noEmptyPattern: as above
  model: async ({}, use) => {
    const model = new ScriptedModel();
    await model.start();
    await use(model);
    model.stop();
  },

  // biome-ignore lint/correctness/noEmptyPattern: as above
  network: async ({}, use) => {
    const network = new Network();
    await use(network);
    network.stop();
  },

  // Every test fails on an uncaught error, a breach of the content policy or a request to another host.
  context: async ({ context }, use) => {
    const faults: string[] = [];
    const watch = (page: Page): void => {
      const checkHost = (url: string): void => {
        if (/^(http|ws)/.test(url) && new URL(url).host !== new URL(page.url()).host) faults.push(`request to ${url}`);
      };
      page.on("request", (request) => request.isNavigationRequest() || checkHost(request.url()));
      page.on("websocket", (socket) => checkHost(socket.url()));
      page.on("pageerror", (error) => faults.push(String(error.stack)));
      page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
    };
    context.on("page", watch);
    await use(context);
    expect(faults).toEqual([]);
  },

  chat: ({ page }, use) => use(new Chat(page)),
});

export { expect };
