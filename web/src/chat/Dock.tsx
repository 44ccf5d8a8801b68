import "./chat.css";
import { Plug, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent } from "../app/context";
import { useStore } from "../state/useStore";

/** The foot of a chat page: what stands in a prompt's way, then the composer. */
export function Dock({ children }: { children: ReactNode }): ReactNode {
  const { agent, settings } = useAgent();
  const { providers } = useStore(settings.view);
  return (
    <div className="dock">
      {!agent.online && (
        <p className="notice" role="status">
          <Unplug />
          <span>
            {agent.name} is offline. Messages wait on this device, and go out if it returns while this page is open.
          </span>
        </p>
      )}
      {agent.online && providers?.length === 0 && (
        <p className="notice" role="status">
          <Plug />
          <span>This agent has no engine. Add one under Engines, in the sidebar.</span>
        </p>
      )}
      {children}
    </div>
  );
}
