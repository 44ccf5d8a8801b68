import "./chat.css";
import { Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent } from "../app/context";

/** The foot of a chat page: what stands in a prompt's way, then the composer. */
export function Dock({ children }: { children: ReactNode }): ReactNode {
  const { agent } = useAgent();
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
      {children}
    </div>
  );
}
