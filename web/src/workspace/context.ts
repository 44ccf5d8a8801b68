import { createContext, useEffect } from "react";
import { useProvided } from "../app/context";
import type { Loaded } from "../state/fetched";
import { useFetched } from "../state/useFetched";
import type { Watched } from "./watch";
import type { Workspace } from "./workspace";

export const WorkspaceContext = createContext<Workspace | undefined>(undefined);

export function useWorkspace(): Workspace {
  return useProvided(WorkspaceContext);
}

export function useWatched<T>(watched: Watched<T>): Loaded<T> {
  const { changes } = useWorkspace();
  useEffect(
    () => changes.subscribe((change) => watched.touchedBy(change) && watched.fetched.invalidate()),
    [changes, watched],
  );
  return useFetched(watched.fetched);
}
