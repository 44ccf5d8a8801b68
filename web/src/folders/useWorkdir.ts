import { useAgent } from "../app/context";
import { useStore } from "../state/useStore";

/** The absolute path of the folder that the page works in; empty until one is known. */
export function useWorkdir(): string {
  const { folder, settings } = useAgent();
  const { workdir } = useStore(settings.view);
  return useStore(folder.path) || workdir;
}
