// Added by Patchbay, so that this page works in a sandbox beneath a prefix.
// It is also put in XHTML, so it has no ampersand and no less-than sign.
(({ basePath, targetPath, importMap }) => {
  if (window.__LIVEAGENT_TUNNEL__) return;
  window.__LIVEAGENT_TUNNEL__ = { basePath, installed: true };

  const isBeneath = (path, front) => `${path}/`.startsWith(`${front}/`);
  const map = (ref) => {
    let url;
    try {
      url = new URL(ref, document.baseURI);
    } catch {
      return ref;
    }
    if (url.host !== location.host || isBeneath(url.pathname, basePath)) return ref;
    const path = isBeneath(url.pathname, targetPath) ? url.pathname.slice(targetPath.length) : url.pathname;
    url.pathname = basePath + (path || "/");
    return url.href;
  };

  const wrap = (owner, name, change) => {
    if (!owner[name]) return;
    owner[name] = new Proxy(owner[name], {
      apply: (target, self, args) => Reflect.apply(target, self, change(args, self)),
      construct: (target, args, kind) => Reflect.construct(target, change(args), kind),
    });
  };
  const mapFirst = ([ref, ...rest]) => [ref instanceof Request ? ref : map(ref), ...rest];
  for (const name of ["fetch", "Request", "EventSource"]) wrap(window, name, mapFirst);
  wrap(navigator, "sendBeacon", mapFirst);
  wrap(XMLHttpRequest.prototype, "open", ([method, ...rest]) => [method, ...mapFirst(rest)]);
  wrap(window, "WebSocket", ([ref, ...rest]) => [new URL(map(ref), document.baseURI).href.replace(/^http/, "ws"), ...rest]);

  // The files that scripts load by making elements.
  const loaders = [
    ...[HTMLImageElement, HTMLScriptElement, HTMLMediaElement, HTMLSourceElement, HTMLIFrameElement].map((kind) => [kind, "src"]),
    [HTMLLinkElement, "href"],
  ];
  for (const [kind, name] of loaders) {
    const property = Object.getOwnPropertyDescriptor(kind.prototype, name);
    wrap(property, "set", mapFirst);
    Object.defineProperty(kind.prototype, name, property);
  }
  wrap(Element.prototype, "setAttribute", ([name, ...rest], element) => {
    const loads = loaders.some(([kind, attribute]) => (element instanceof kind ? name === attribute : false));
    return [name, ...(loads ? mapFirst(rest) : rest)];
  });

  if (importMap) {
    document.currentScript.after(Object.assign(document.createElement("script"), { type: "importmap", text: importMap }));
  }

  // In a sandbox the real ones throw. These last as long as the page.
  for (const name of ["localStorage", "sessionStorage"]) {
    const items = Object.create({
      getItem: (key) => (Object.hasOwn(items, key) ? String(items[key]) : null),
      setItem: (key, value) => void (items[key] = String(value)),
      removeItem: (key) => void delete items[key],
      clear: () => Object.keys(items).forEach(items.removeItem),
      key: (index) => Object.keys(items)[index] ?? null,
      get length() {
        return Object.keys(items).length;
      },
    });
    Object.defineProperty(window, name, { value: items, configurable: true });
  }
  Object.defineProperty(document, "cookie", { get: () => "", set() {}, configurable: true });
})(settings);
