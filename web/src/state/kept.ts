// What is typed outside the composer. It outlives its component and, where the browser allows, a reload of its tab.

const PREFIX = "patchbay:typed:";

const texts = new Map<string, string>();

export function kept(key: string): string | undefined {
  return texts.get(key) ?? withStorage((storage) => storage.getItem(PREFIX + key)) ?? undefined;
}

export function keep(key: string, text: string): void {
  texts.set(key, text);
  withStorage((storage) => storage.setItem(PREFIX + key, text));
}

export function forget(key: string): void {
  texts.delete(key);
  withStorage((storage) => storage.removeItem(PREFIX + key));
}

function withStorage<T>(work: (storage: Storage) => T): T | undefined {
  try {
    return work(sessionStorage);
  } catch {
    return undefined; // Forbidden or full: the text then lasts as long as the page.
  }
}
