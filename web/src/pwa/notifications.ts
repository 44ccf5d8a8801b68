import { t } from "../i18n/t";
import type { Api } from "../link/api";
import { asString } from "../state/json";
import { registration } from "./worker";

export type Standing = "insecure" | "unsupported" | "blocked" | "off" | "on";

const WORKER_WAIT_MS = 10_000;

export async function notificationStanding(): Promise<Standing> {
  if (!isSecureContext) return "insecure";
  if (!("serviceWorker" in navigator && "PushManager" in window && "Notification" in window)) return "unsupported";
  if (Notification.permission === "denied") return "blocked";
  return (await subscription()) ? "on" : "off";
}

/** Call it straight from a tap, or Safari will not ask. */
export async function askAndTurnOn(api: Api): Promise<void> {
  if ((await Notification.requestPermission()) !== "granted")
    throw new Error(t("The browser did not allow notifications."));
  await Promise.race([navigator.serviceWorker.ready, new Promise((resolve) => setTimeout(resolve, WORKER_WAIT_MS))]);
  try {
    await turnOn(api);
  } catch (error) {
    // A subscription that the gateway lacks would show as "on" and bring nothing.
    await (await subscription())?.unsubscribe();
    throw error;
  }
}

/** Subscribes with the gateway's key, and tells the gateway. It changes nothing if both are done. */
async function turnOn(api: Api): Promise<void> {
  const pushes = (await registration())?.pushManager;
  if (!pushes)
    throw new Error(t("The browser refused the service worker. It needs a certificate that this device trusts."));
  const key = asString((await api("GET", "push/key")).public_key);
  const bytes = Uint8Array.from(atob(key.replaceAll("-", "+").replaceAll("_", "/")), (byte) => byte.charCodeAt(0));
  const old = await pushes.getSubscription();
  const oldKey = old?.options.applicationServerKey;
  if (oldKey && String(new Uint8Array(oldKey)) !== String(bytes)) await old.unsubscribe();
  await api("PUT", "push/subscription", await pushes.subscribe({ userVisibleOnly: true, applicationServerKey: bytes }));
}

export async function sendTest(api: Api): Promise<void> {
  await api("POST", "push/test", await subscription());
}

async function subscription(): Promise<PushSubscription | null | undefined> {
  return (await registration())?.pushManager?.getSubscription();
}

/** Browsers replace subscriptions unasked, and a new token must take over its browser's. */
export async function renewSubscription(api: Api): Promise<void> {
  if (await subscription()) await turnOn(api);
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
