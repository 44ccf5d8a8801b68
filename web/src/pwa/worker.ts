// The page's side of the service worker. Over plain HTTP there is none.

import { language } from "../i18n/language";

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
