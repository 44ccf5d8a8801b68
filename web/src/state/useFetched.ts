import { createContext, use, useEffect, useSyncExternalStore } from "react";
import type { Fetched, Loaded } from "./fetched";
import type { Stop } from "./store";
import { useStore } from "./useStore";

/** False within a part of the page that stays mounted while it is hidden. */
export const ShownContext = createContext(true);

function onVisibilityChange(listener: () => void): Stop {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

export function useShown(): boolean {
  const inForeground = useSyncExternalStore(onVisibilityChange, () => document.visibilityState === "visible");
  return use(ShownContext) && inForeground;
}

/** Reads a fetched value, and keeps it current for as long as the user can see it. */
export function useFetched<T>(fetched: Fetched<T>): Loaded<T> {
  const shown = useShown();
  useEffect(() => (shown ? fetched.show() : undefined), [fetched, shown]);
  return useStore(fetched.state);
}
