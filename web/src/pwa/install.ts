import { Store } from "../state/store";

interface InstallOffer extends Event {
  prompt(): Promise<unknown>;
}

/** The browser's offer to install the app. It comes once, early, and only in some browsers. */
export const installOffer = new Store<InstallOffer | undefined>(undefined);

export function keepInstallOffer(): void {
  window.addEventListener("beforeinstallprompt", (offer) => installOffer.set(offer as InstallOffer));
  window.addEventListener("appinstalled", () => installOffer.set(undefined));
}
