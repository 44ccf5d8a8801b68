import { expect, type Locator, type Page } from "@playwright/test";

/** A tab, as its user sees it. */
export class Chat {
  readonly composer: Locator;
  readonly prompts: Locator;
  readonly answers: Locator;
  readonly approval: Locator;
  readonly connection: Locator;
  readonly conversation: Locator;

  constructor(readonly page: Page) {
    this.composer = page.getByRole("textbox", { name: "Message", exact: true });
    this.prompts = page.getByRole("article", { name: "Your message" });
    this.answers = page.getByRole("article", { name: "Answer" });
    this.approval = page.getByRole("region", { name: /^Approval for/ });
    this.connection = page.getByRole("status", { name: "Connection" });
    this.conversation = page.getByRole("region", { name: "Conversation", exact: true });
  }

  button(name: string): Locator {
    return this.page.getByRole("button", { name, exact: true });
  }

  /** Waits for the page, since until its next frame the composer is still the old conversation's. */
  async openNew(): Promise<void> {
    await (await this.sidebar()).getByRole("link", { name: "New chat", exact: true }).click();
    await expect(this.page.getByRole("heading", { name: "New chat" })).toBeVisible();
  }

  async send(text: string): Promise<void> {
    await this.composer.fill(text);
    await this.button("Send").click();
  }

  async addEndpoint(url: string): Promise<void> {
    await this.page.getByLabel("Base URL").fill(url);
    await this.page.getByLabel("Models", { exact: true }).fill("small");
    await this.button("Add endpoint").click();
    await expect(this.composer).toBeVisible();
  }

  /** The sidebar, which on a phone has to be opened first. */
  async sidebar(): Promise<Locator> {
    await expect(this.connection).toBeVisible();
    const sidebar = this.page.getByRole("navigation", { name: "Sidebar" });
    if (!(await sidebar.isVisible())) await this.button("Open menu").click();
    return sidebar;
  }

  /** Compares character by character, where toHaveText would forgive white space. */
  async expectAnswer(text: string): Promise<void> {
    await expect.poll(() => this.answers.allTextContents(), { intervals: [100] }).toEqual([text]);
  }

  async expectIdle(): Promise<void> {
    await expect(this.button("Edit message").last()).toBeVisible();
    await expect(this.button("Stop")).toBeHidden();
  }
}
