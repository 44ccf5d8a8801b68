import type { ReactNode } from "react";
import { useSession } from "../app/context";
import type { Scope } from "../link/scopes";
import { useStore } from "../state/useStore";

/** Whether the token allows something. The gateway enforces it; the page only keeps from offering what would fail. */
export function useScope(scope: Scope): boolean {
  return useStore(useSession().link.scopes).has(scope);
}

interface NeedsProps {
  scope: Scope;
  otherwise?: ReactNode;
  children: ReactNode;
}

export function Needs({ scope, otherwise, children }: NeedsProps): ReactNode {
  return useScope(scope) ? children : otherwise;
}
