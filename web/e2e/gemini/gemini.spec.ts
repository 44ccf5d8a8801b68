import { existsSync } from "node:fs";
import { createServer, type Server } from "node:http";
import { networkInterfaces } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { listen } from "../support/listen";
import { expect, test } from "../support/test";

const COMMANDS = ["touch approved.txt", "touch denied.txt"];

/** A Gemini API that calls for each command in turn, and then ends its answer. */
function scriptedGeminiApi(): Server {
  return createServer(async (request, response) => {
    const body = await text(request);
    if (!request.url?.includes(":streamGenerateContent")) return void response.writeHead(404).end();
    const contents: { parts: object[] }[] = JSON.parse(body).contents;
    const answered = contents.flatMap(({ parts }) => parts).filter((part) => "functionResponse" in part).length;
    const command = COMMANDS[answered];
    const part = command
      ? { functionCall: { name: "run_shell_command", args: { command } } }
      : { text: "That is all." };
    const candidate = { content: { role: "model", parts: [part] }, finishReason: "STOP" };
    response.writeHead(200, { "content-type": "text/event-stream" });
    response.end(`data: ${JSON.stringify({ candidates: [candidate] })}\n\n`);
  });
}

test("the Gemini CLI runs an approved command and not a denied one", async ({ patchbay, chat, page }) => {
  expect(Object.keys(networkInterfaces()), "only `npm run e2e:gemini` may start this test").toEqual(["lo"]);
  const api = scriptedGeminiApi();
  const made = (): boolean[] => ["approved.txt", "denied.txt"].map((name) => existsSync(join(patchbay.project, name)));
  try {
    const { signInUrl } = await patchbay.up(
      ["--engine", `Gemini='${process.env.GEMINI_CLI}' --acp -m gemini-2.5-flash`],
      {
        PATH: process.env.PATH,
        GEMINI_API_KEY: "scripted",
        GOOGLE_GEMINI_BASE_URL: `http://127.0.0.1:${await listen(api)}`,
      },
    );
    await page.goto(signInUrl);
    await page.getByRole("combobox", { name: "Model" }).selectOption({ label: "Gemini" });
    await expect(page.getByRole("combobox", { name: "Mode", exact: true })).toHaveValue("default", { timeout: 60_000 });
    await chat.composer.fill("/ini");
    await expect(page.getByRole("option", { name: /^\/init/ })).toBeVisible();
    await chat.send("Make two files");

    await expect(chat.approval).toContainText("touch approved.txt", { timeout: 60_000 });
    expect(made()).toEqual([false, false]);
    await chat.button("Approve").click();
    await expect(chat.approval).toContainText("touch denied.txt");
    await chat.button("Deny").click();

    await expect(chat.answers).toContainText("That is all.");
    await chat.expectIdle();
    expect(made()).toEqual([true, false]);
    await page.reload();
    await expect(chat.answers.getByRole("img", { name: "Done" })).toHaveCount(1);
    await expect(chat.answers.getByRole("img", { name: "Failed" })).toHaveCount(1);
  } finally {
    api.close().closeAllConnections();
  }
});
