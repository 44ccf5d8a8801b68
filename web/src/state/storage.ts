/** Text that outlives the page. Tabs of one gateway share it. */
export interface DeviceStorage {
  get(key: string): string | undefined;
  /** Reports whether the value was stored. */
  set(key: string, value: string): boolean;
  remove(key: string): void;
  keys(): string[];
}

export function memoryStorage(): DeviceStorage {
  const values = new Map<string, string>();
  return {
    get: (key) => values.get(key),
    set: (key, value) => values.set(key, value).has(key),
    remove: (key) => values.delete(key),
    keys: () => [...values.keys()],
  };
}

/** localStorage, kept apart for each sub-path. Where the browser forbids it, values last as long as the page. */
export function browserStorage(basePath: string): DeviceStorage {
  const prefix = `patchbay:${basePath}:`;
  try {
    localStorage.getItem(prefix);
  } catch {
    return memoryStorage();
  }
  return {
    get: (key) => localStorage.getItem(prefix + key) ?? undefined,
    set(key, value) {
      try {
        localStorage.setItem(prefix + key, value);
        return true;
      } catch {
        return false;
      }
    },
    remove: (key) => localStorage.removeItem(prefix + key),
    keys: () =>
      Object.keys(localStorage)
        .filter((key) => key.startsWith(prefix))
        .map((key) => key.slice(prefix.length)),
  };
}
