import { createServer } from "node:http";
import { expect, type Locator, type Page } from "@playwright/test";
import { listen } from "./listen";
import { Project, provide } from "./project";
import { test as base } from "./test";

/** A tab's workspace panels, as its user sees them. */
export class Workspace {
  readonly root: Locator;
  /** The one on screen. */
  readonly panel: Locator;
  readonly dialog: Locator;

  constructor(readonly page: Page) {
    this.root = page
      .getByRole("complementary", { name: "Workspace" })
      .or(page.getByRole("main", { name: "Workspace" }));
    this.panel = this.root.getByRole("tabpanel");
    this.dialog = page.getByRole("dialog");
  }

  async open(panel: "Files" | "Git" | "Terminal" | "Previews"): Promise<void> {
    const opener = this.page.getByRole("button", { name: "Workspace", exact: true, expanded: false });
    if (!this.page.url().includes("?panel=")) await opener.click();
    await this.root.getByRole("tab", { name: panel, exact: true }).click();
    await expect(this.panel).toHaveAccessibleName(panel);
  }

  async close(): Promise<void> {
    await this.root.getByRole("button", { name: "Close workspace" }).click();
    await expect(this.root).toBeHidden();
  }

  button(name: string, within: Locator = this.panel): Locator {
    return within.getByRole("button", { name, exact: true });
  }

  /** Fills in the open dialog, if it asks for a name, and presses its button. */
  async answer(verb: string, name?: string): Promise<void> {
    if (name !== undefined) await this.dialog.getByRole("textbox").fill(name);
    await this.button(verb, this.dialog).click();
  }

  /** A file in one of the git panel's groups. */
  change(group: "Conflicts" | "Staged" | "Not staged", path: string): Locator {
    return this.panel
      .getByRole("region", { name: group, exact: true })
      .getByRole("listitem", { name: path, exact: true });
  }

  async newTerminal(title = "Terminal 1"): Promise<Terminal> {
    await this.open("Terminal");
    await this.button("New terminal").click();
    return this.terminal(title);
  }

  /** Waits until the shell has shown its prompt. */
  async terminal(title = "Terminal 1"): Promise<Terminal> {
    const terminal = new Terminal(this.panel.getByRole("region", { name: title }));
    await terminal.expectLine(/[$#]/);
    return terminal;
  }

  /** Exposes a port, and opens it in a new tab. */
  async preview(port: number): Promise<Page> {
    await this.open("Previews");
    await this.panel.getByLabel("Port or address").fill(`127.0.0.1:${port}`);
    await this.button("Expose").click();
    const opened = this.page.context().waitForEvent("page");
    await this.panel.getByRole("link", { name: "Open" }).click();
    return opened;
  }
}

export class Terminal {
  readonly inputLine: Locator;

  constructor(readonly view: Locator) {
    this.inputLine = view.getByRole("textbox", { name: "Input line" });
  }

  /** The rows on screen. They have no role: xterm.js hides them, and has a mode of its own for screen readers. */
  async lines(): Promise<string[]> {
    const rows = await this.view.locator(".xterm-rows > div").allTextContents();
    return rows.map((row) => row.replaceAll("\u00a0", " ").trimEnd());
  }

  async expectLine(line: string | RegExp): Promise<void> {
    const wanted = typeof line === "string" ? line : expect.stringMatching(line);
    await expect.poll(() => this.lines(), { intervals: [50] }).toContainEqual(wanted);
  }

  async press(key: string): Promise<void> {
    await this.view.getByRole("textbox", { name: "Terminal input" }).press(key);
  }

  /** Enters a line, in the way that the device offers. */
  async run(command: string): Promise<void> {
    const touch = await this.inputLine.isVisible();
    await (touch ? this.inputLine : this.view.getByRole("textbox", { name: "Terminal input" })).focus();
    await this.view.page().keyboard.insertText(command);
    await this.view.page().keyboard.press("Enter");
  }
}

interface Fixtures {
  project: Project;
  /** The project, as a repository with no commits, on an agent that has git. */
  repository: Project;
  /** The port of a server that answers with the project's index.html. */
  site: number;
  workspace: Workspace;
}

export const test = base.extend<Fixtures>({
  project: ({ patchbay }, use) => use(new Project(patchbay.project)),
  repository: ({ patchbay, project }, use) => {
    provide(patchbay.bin, "git");
    project.init();
    return use(project);
  },
  site: async ({ project }, use) => {
    const server = createServer((_, response) =>
      response.setHeader("content-type", "text/html").end(project.read("index.html")),
    );
    await use(await listen(server));
    server.close().closeAllConnections();
  },
  workspace: ({ page }, use) => use(new Workspace(page)),
});

export { expect };
