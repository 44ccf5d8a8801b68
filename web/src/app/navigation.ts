import { useMemo, useSyncExternalStore } from "react";
import type { Stop } from "../state/store";
import { type Route, readRoute, routeHash } from "./route";

export function onHashChange(listener: () => void): Stop {
  window.addEventListener("hashchange", listener);
  return () => window.removeEventListener("hashchange", listener);
}

export function useRoute(): Route {
  const hash = useSyncExternalStore(onHashChange, () => location.hash);
  return useMemo(() => readRoute(hash), [hash]);
}

export function navigate(route: Route): void {
  location.hash = routeHash(route);
}

/** Navigates without leaving a step for the Back button. */
export function redirect(route: Route): void {
  location.replace(routeHash(route));
}
