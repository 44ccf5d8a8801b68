import { useCallback, useSyncExternalStore } from "react";
import type { Stop, Store } from "./store";

const due = new Set<() => void>();

export function onNextFrame(notify: () => void): void {
  if (due.size === 0) {
    requestAnimationFrame(() => {
      const batch = [...due];
      due.clear();
      for (const run of batch) run();
    });
  }
  due.add(notify);
}

/** Reads a store. However often stores change, React hears of it once a frame. */
export function useStore<T>(store: Store<T>): T {
  const subscribe = useCallback((notify: () => void): Stop => store.subscribe(() => onNextFrame(notify)), [store]);
  return useSyncExternalStore(subscribe, () => store.value);
}

/** Reads a store that holds what is being typed: a field whose value comes a frame late loses keys. */
export function useStoreNow<T>(store: Store<T>): T {
  const subscribe = useCallback((notify: () => void): Stop => store.subscribe(notify), [store]);
  return useSyncExternalStore(subscribe, () => store.value);
}
