import { provide } from "./support/project";
import { expect, test, Workspace } from "./support/workspace";

test("vim and top work, and Ctrl-C stops yes", async ({ patchbay, project, workspace, page }) => {
  provide(patchbay.bin, "vim", "top", "yes");
  await page.goto((await patchbay.up([], { LANG: "C.UTF-8" })).signInUrl);
  const terminal = await workspace.newTerminal();

  await terminal.run("vim -u NONE -N note.txt");
  await terminal.expectLine("~");
  await page.keyboard.type("ihello wörld");
  await terminal.expectLine("-- INSERT --");
  await terminal.press("ArrowLeft");
  await page.keyboard.type("!");
  await terminal.press("Escape");
  await expect.poll(() => terminal.lines()).not.toContain("-- INSERT --");
  await terminal.run(":wq");
  await expect.poll(() => project.read("note.txt")).toBe("hello wörl!d\n");
  await terminal.expectLine(/vim -u NONE/);

  await terminal.run("top");
  await terminal.expectLine(/PID\s+.*COMMAND/);
  await terminal.press("q");
  await terminal.expectLine(/[$#]$/);

  await terminal.run("yes");
  await expect.poll(async () => (await terminal.lines())[0]).toBe("y");
  await terminal.press("Control+c");
  await terminal.expectLine(/[$#]$/);
  await terminal.run("echo stopped by signal $(($? - 128))");
  await terminal.expectLine("stopped by signal 2");
});

test("a lost network and a killed gateway repeat no line and skip none", async ({
  patchbay,
  project,
  workspace,
  network,
  page,
}) => {
  provide(patchbay.bin, "sleep");
  const gateway = await patchbay.serve();
  patchbay.agent(gateway, ["--allow", "terminal"]);
  await page.goto(await network.reach(gateway.signInUrl));
  const terminal = await workspace.newTerminal();
  await terminal.run("for n in 1 2 3; do until [ -e go$n ]; do sleep 0.05; done; echo step-$n; echo >did$n; done");
  const step = async (n: number): Promise<void> => {
    project.write({ [`go${n}`]: "" });
    await expect.poll(() => project.read(`did${n}`)).toBeDefined();
  };

  await step(1);
  await terminal.expectLine("step-1");
  network.cut();
  await expect(terminal.view.getByRole("status")).toHaveText("Connecting…");
  await step(2);
  network.restore();
  await terminal.expectLine("step-2");
  await gateway.program.kill("SIGKILL");
  await step(3);
  gateway.program.start();
  await terminal.expectLine("step-3");
  await terminal.run("echo step-$((n + 1))");
  await terminal.expectLine("step-4");
  expect((await terminal.lines()).filter((line) => line.startsWith("step-"))).toEqual([
    "step-1",
    "step-2",
    "step-3",
    "step-4",
  ]);
});

test("tabs share one socket, and viewers share a session, its name and its size", async ({
  patchbay,
  workspace,
  page,
  context,
}) => {
  provide(patchbay.bin, "stty");
  const sockets: string[] = [];
  page.on("websocket", (socket) => sockets.push(new URL(socket.url()).pathname));
  await page.goto((await patchbay.up()).signInUrl);
  const first = await workspace.newTerminal();
  // The terminal's answer to this question must not be typed again by a viewer that replays it.
  await first.run(String.raw`printf '\033[c'; read answer; echo asked-$?`);
  await first.expectLine(/\^\[\[\?1;2c/);
  await first.press("Enter");
  await first.expectLine("asked-0");
  await workspace.newTerminal("Terminal 2");
  await workspace.button("Rename terminal").click();
  await workspace.answer("Rename", "logs");
  await workspace.panel.getByRole("tab", { name: "Terminal 1" }).click();
  expect(sockets).toEqual(["/ws/v2", "/ws/v2/terminal"]);

  const other = new Workspace(await context.newPage());
  await other.page.setViewportSize({ width: 600, height: 500 });
  await other.page.goto(page.url());
  await expect(other.panel.getByRole("tab")).toHaveText(["Terminal 1", "logs"]);
  const twin = await other.terminal();
  await twin.run("echo small $(stty size)");
  await first.expectLine(new RegExp(`^small ${(await twin.lines()).length} `));
  await first.press("Enter");
  await first.run("echo large $(stty size)");
  await twin.expectLine(/^large \d+ /);
  await first.expectLine(new RegExp(`^large ${(await first.lines()).length} `));
  expect((await first.lines()).length).toBeGreaterThan(35);

  await first.run("exit 3");
  await expect(twin.view.getByRole("status")).toHaveText("The shell ended with code 3.");
  await other.button("Close terminal").click();
  await expect(workspace.panel.getByRole("tab")).toHaveText(["logs"]);
  await workspace.button("Close terminal").click();
  await workspace.answer("End the shell");
  await expect(other.panel.getByRole("heading")).toHaveText("A shell in storefront");
});

test.describe("on a phone", () => {
  test.use({ viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true });

  test("a corrected word arrives once, the key row works, and a finger scrolls", async ({
    patchbay,
    project,
    workspace,
    page,
    context,
  }) => {
    provide(patchbay.bin, "cat", "seq");
    await page.goto((await patchbay.up()).signInUrl);
    const terminal = await workspace.newTerminal();
    const key = (name: string): Promise<void> => workspace.button(name).tap();
    await terminal.run("echo reading; cat >typed");
    await terminal.expectLine("reading");

    // What a phone's keyboard does: it composes a word, then commits another in its place.
    const browser = await context.newCDPSession(page);
    for (const text of ["t", "te", "teh"]) {
      await browser.send("Input.imeSetComposition", { text, selectionStart: text.length, selectionEnd: text.length });
    }
    await browser.send("Input.insertText", { text: "the " });
    await page.keyboard.insertText("“end”");
    for (const name of ["Tab", "Esc", "Up", "Left", "Enter"]) await key(name);
    await expect.poll(() => project.read("typed")).toBe('the "end"\t\x1b\x1b[A\x1b[D\n');
    await expect(terminal.inputLine).toBeFocused();

    await key("Ctrl");
    await page.keyboard.insertText("d");
    await terminal.expectLine(/[$#]$/);
    await terminal.run("seq 60");
    await terminal.expectLine("60");
    expect(await terminal.lines()).not.toContain("1");
    for (const [type, y] of [
      ["touchStart", 150],
      ["touchMove", 300],
      ["touchMove", 680],
    ] as const) {
      await browser.send("Input.dispatchTouchEvent", { type, touchPoints: [{ x: 200, y }] });
    }
    await terminal.expectLine("1");
  });
});
