import { fileURLToPath } from "node:url";
import type { Locator } from "@playwright/test";
import type { Chat } from "./chat";

export const DESK_COMMAND = `'${process.execPath}' '${fileURLToPath(new URL("desk-agent.mjs", import.meta.url))}'`;
export const DESK_ENGINE = ["--engine", `Desk=${DESK_COMMAND}`];

export async function openSettings(chat: Chat, tab: string): Promise<Locator> {
  const dialog = chat.page.getByRole("dialog", { name: "Agent settings" });
  if (!(await dialog.isVisible())) await (await chat.sidebar()).getByRole("button", { name: "Agent settings" }).click();
  await dialog.getByRole("tab", { name: tab }).click();
  return dialog;
}

export async function chooseAction(chat: Chat, name: string): Promise<void> {
  await chat.button("Conversation actions").click();
  await chat.button(name).click();
}

export async function newChat(chat: Chat, text: string): Promise<void> {
  await chat.openNew();
  await chat.send(text);
  await chat.expectIdle();
}
