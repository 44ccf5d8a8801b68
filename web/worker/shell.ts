// Keeps the files that the page starts from, so that it opens on a dead or crawling network.

/** How long the gateway has to send the page before the kept one is used. */
const PATIENCE_MS = 3_000;

/** Answers for the page and its assets. The API, shares and tunnels go to the network untouched. */
export function serve(root: URL, event: FetchEvent): void {
  const { method, mode, url } = event.request;
  if (method !== "GET") return;
  if (mode === "navigate" && new URL(url).pathname === root.pathname) {
    event.respondWith(page(root, event));
  } else if (url.startsWith(`${root.href}assets/`)) {
    event.respondWith(kept(root, url).then((asset) => asset ?? fetch(event.request)));
  }
}

function kept(root: URL, url: string): Promise<Response | undefined> {
  return caches.match(url, { cacheName: root.href, ignoreVary: true }).catch(() => undefined);
}

async function page(root: URL, event: FetchEvent): Promise<Response> {
  const fresh = fetch(event.request);
  event.waitUntil(fresh.then((index) => keepShell(root, index.clone())).catch(() => undefined));
  const fallback = await kept(root, root.href);
  if (!fallback) return fresh;
  return Promise.race([
    // A proxy answers 502 for a gateway that is down.
    fresh.then(
      (index) => (index.status >= 500 ? fallback : index),
      () => fallback,
    ),
    new Promise<Response>((resolve) => setTimeout(resolve, PATIENCE_MS, fallback)),
  ]);
}

/** Replaces what is kept with another release, assets first, so that the kept page always has its own. */
export async function keepShell(root: URL, index: Response): Promise<void> {
  if (!index.ok || index.redirected) return;
  const html = await index.clone().text();
  const assets = (html.match(/(?<=")\.\/assets\/[^"]+/g) ?? []).map((path) => new URL(path, root).href);
  if (assets.length === 0 || html === (await (await kept(root, root.href))?.text())) return;
  const cache = await caches.open(root.href);
  await cache.addAll([...new Set(assets)]);
  await cache.put(root, index);
  for (const { url } of await cache.keys()) if (url !== root.href && !assets.includes(url)) await cache.delete(url);
}
