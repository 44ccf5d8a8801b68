import { useCallback, useSyncExternalStore } from "react";
import type { Stop, Store } from "./store";

const due = new Set<() => void>();

/** Waits until the next frame is done: within it, React's work and the browser's would add up to one long task. */
export function afterNextFrame(notify: () => void): void {
  if (due.size === 0) requestAnimationFrame(() => setTimeout(notifyDue));
  due.add(notify);
}

function notifyDue(): void {
  const batch = [...due];
  due.clear();
  for (const notify of batch) notify();
}

/** Reads a store. However often stores change, React hears of it once a frame. */
export function useStore<T>(store: Store<T>): T {
  return useStorePart(store, (value) => value);
}

/** Reads one part of a store, and draws again only when that changes. `pick` must not make a new object. */
export function useStorePart<T, Part>(store: Store<T>, pick: (value: T) => Part): Part {
  const subscribe = useCallback((notify: () => void): Stop => store.subscribe(() => afterNextFrame(notify)), [store]);
  return useSyncExternalStore(subscribe, () => pick(store.value));
}

/** Reads a store that holds what is being typed: a field whose value comes a frame late loses keys. */
export function useStoreNow<T>(store: Store<T>): T {
  const subscribe = useCallback((notify: () => void): Stop => store.subscribe(notify), [store]);
  return useSyncExternalStore(subscribe, () => store.value);
}
