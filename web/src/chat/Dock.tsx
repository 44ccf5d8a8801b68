import "./chat.css";
import { Eye, Plug, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent } from "../app/context";
import { useScope } from "../signin/Needs";
import { useStore } from "../state/useStore";

/** The foot of a chat page: what stands in a prompt's way, then the composer. */
export function Dock({ children }: { children: ReactNode }): ReactNode {
  const { agent, settings } = useAgent();
  const { providers } = useStore(settings.view);
  const canChat = useScope("write");
  const whereToAdd = useScope("admin") ? "Add one under Engines, in the sidebar." : "Adding one takes the admin scope.";
  return (
    <div className="dock">
      {!canChat && (
        <p className="watching" role="status">
          <Eye /> {!agent.online && `${agent.name} is offline. `}This token cannot send messages.
        </p>
      )}
      {canChat && !agent.online && (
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
          <span>This agent has no engine. {whereToAdd}</span>
        </p>
      )}
      {children}
    </div>
  );
}
