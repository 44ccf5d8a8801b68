// The service worker. It shares no module with the page, so that it builds to one plain script.

import { open, show } from "./notices";
import { keepShell, serve } from "./shell";

declare const self: ServiceWorkerGlobalScope;

const root = new URL(self.registration.scope);

self.addEventListener("install", (event) => {
  // Notifications must not depend on room for the cache.
  const kept = fetch(root).then((index) => keepShell(root, index));
  event.waitUntil(Promise.allSettled([kept, self.skipWaiting()]));
});
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));
self.addEventListener("fetch", (event) => serve(root, event));
self.addEventListener("push", (event) => event.waitUntil(show(self.registration, event.data)));
self.addEventListener("notificationclick", (event) => event.waitUntil(open(root, self.clients, event.notification)));
