import { t } from "../i18n/t";
import type { Api } from "../link/api";
import { asString } from "../state/json";
import { registration, subscription } from "./worker";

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
export async function turnOn(api: Api): Promise<void> {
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
