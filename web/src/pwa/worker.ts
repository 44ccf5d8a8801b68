// The page's side of the service worker. Over plain HTTP there is none.

import { language } from "../i18n/language";
import type { Api } from "../link/api";

export function startWorker(): void {
  const workers = navigator.serviceWorker;
  if (!workers || !import.meta.env.PROD) return;
  // A tapped notification names the place to show.
  workers.onmessage = ({ data }) => {
    if (typeof data === "string") location.hash = data;
  };
  // The page works without it, and the notifications page says if it is missing.
  // A worker cannot read the stored choice, so its address tells it.
  workers.register(language === "en" ? "sw.js" : `sw.js?language=${language}`).catch(() => undefined);
}

export async function registration(): Promise<ServiceWorkerRegistration | undefined> {
  return navigator.serviceWorker?.getRegistration().catch(() => undefined);
}

export async function subscription(): Promise<PushSubscription | null | undefined> {
  return (await registration())?.pushManager?.getSubscription();
}

/** Browsers replace subscriptions unasked, and a new token must take over its browser's. */
export async function renewSubscription(api: Api): Promise<void> {
  if (await subscription()) await (await import("./notifications")).turnOn(api);
}

export async function endSubscription(api: Api): Promise<void> {
  const current = await subscription();
  if (!current) return;
  // Either is enough: without the browser's part the endpoint is dead, and without the gateway's nothing is sent.
  await Promise.any([current.unsubscribe(), api("DELETE", "push/subscription", current)]);
}

export async function dismissNotifications(seen: { agentId: string; conversationId: string }[]): Promise<void> {
  const tags = seen.map(({ agentId, conversationId }) => `${agentId}/${conversationId}`);
  for (const shown of (await (await registration())?.getNotifications?.()) ?? []) {
    if (tags.includes(shown.tag)) shown.close();
  }
}
