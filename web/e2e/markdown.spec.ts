import { expect, test } from "./support/test";

test("hostile Markdown stays text and loads nothing @phone", async ({ patchbay, model, chat, page }) => {
  // Another host, as far as the page knows. The fixture fails the test if the page asks it for anything.
  const elsewhere = model.url;
  const hostile = [
    "<script>window.breached = true</script>",
    `<img src="${elsewhere}/a.png" onerror="window.breached = true">`,
    `<iframe src="${elsewhere}"></iframe><style>body { display: none }</style>`,
    `![tracker](${elsewhere}/b.png)`,
    "[script](javascript:window.breached=true) [data](data:text/html,x) [local](#token=stolen) [path](/api/status)",
    `[honest](${elsewhere}/docs)`,
    "```html\n</code><img src=x onerror=alert(1)>\n```",
    "x".repeat(2000),
    `|${" wide |".repeat(40)}\n|${"---|".repeat(40)}`,
    "The end.",
  ];
  await page.goto((await patchbay.up()).signInUrl);
  await chat.addEndpoint(model.url);
  await chat.send("<b>plain</b> **too**");
  const completion = await model.next();

  const expectHarmless = async (): Promise<void> => {
    await expect(chat.answers).toContainText("The end.");
    await expect(chat.answers).toContainText("<script>window.breached = true</script>");
    await expect(chat.prompts).toHaveText(["<b>plain</b> **too**"]);
    await expect(chat.answers.locator("script, img, iframe, style")).toHaveCount(0);
    await expect(chat.answers.getByRole("link")).toHaveText(["[image: tracker]", "honest"]);
    await expect(chat.answers.getByRole("link").last()).toHaveAttribute("rel", "noopener noreferrer");
    expect(await page.evaluate(() => "breached" in window)).toBe(false);
    expect(await chat.conversation.evaluate((view) => view.scrollWidth - view.clientWidth)).toBe(0);
  };
  completion.say(hostile.join("\n\n"));
  await expectHarmless();
  completion.end();
  await chat.expectIdle();
  await page.reload();
  await expectHarmless();
});
