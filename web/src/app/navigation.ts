import { useMemo, useSyncExternalStore } from "react";
import type { Stop } from "../state/store";
import { useMediaQuery } from "../ui/useMediaQuery";
import { type Panel, type Route, readRoute, routeHash } from "./route";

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

/** Navigates without leaving a step for the Back button. An open panel stays open. */
export function redirect(route: Route): void {
  location.replace(routeHash({ panel: readRoute(location.hash).panel, ...route }));
}

/** Whether the window is too narrow for a panel and the chat side by side. */
export function usePanelCoversChat(): boolean {
  return useMediaQuery("(max-width: 1180px)");
}

/** The panel that a link to another chat keeps open: none where it would cover that chat. */
export function usePanelBesideChat(): Panel | undefined {
  const { panel } = useRoute();
  return usePanelCoversChat() ? undefined : panel;
}
