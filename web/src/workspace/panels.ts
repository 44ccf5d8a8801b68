import { useSession } from "../app/context";
import { PANELS, type Panel } from "../app/route";
import type { Scope } from "../link/scopes";
import { useStore } from "../state/useStore";

const NEEDS: Record<Panel, Scope> = { files: "write", git: "write", terminal: "terminal", previews: "terminal" };

/** The panels that the token may use. */
export function usePanels(): Panel[] {
  const scopes = useStore(useSession().link.scopes);
  return PANELS.filter((panel) => scopes.has(NEEDS[panel]));
}
