import type { Stop } from "../state/store";

/** Calls the listener when the page comes back into use or the network changes: a socket may have died unseen. */
export function onWake(listener: () => void): Stop {
  const owner = new AbortController();
  const wake = (): void => {
    if (document.visibilityState === "visible") listener();
  };
  document.addEventListener("visibilitychange", wake, owner);
  for (const type of ["online", "offline", "pageshow"]) window.addEventListener(type, wake, owner);
  return () => owner.abort();
}
