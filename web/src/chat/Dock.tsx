import "./chat.css";
import { Eye, Plug, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent } from "../app/context";
import { t } from "../i18n/t";
import { useScope } from "../signin/Needs";
import { useStore } from "../state/useStore";

/** The foot of a chat page: what stands in a prompt's way, then the composer. */
export function Dock({ children }: { children: ReactNode }): ReactNode {
  const { agent, settings } = useAgent();
  const { providers } = useStore(settings.view);
  const canChat = useScope("write");
  const noEngine = useScope("admin")
    ? t("This agent has no engine. Add one under Agent settings, in the sidebar.")
    : t("This agent has no engine. Adding one takes the admin scope.");
  return (
    <div className="dock">
      {!canChat && (
        <p className="watching" role="status">
          <Eye />{" "}
          {agent.online
            ? t("This token cannot send messages.")
            : t("{name} is offline. This token cannot send messages.", { name: agent.name })}
        </p>
      )}
      {canChat && !agent.online && (
        <p className="notice" role="status">
          <Unplug />
          <span>
            {t("{name} is offline. Messages wait at the gateway for a day, and run when it returns.", {
              name: agent.name,
            })}
          </span>
        </p>
      )}
      {agent.online && providers?.length === 0 && (
        <p className="notice" role="status">
          <Plug />
          <span>{noEngine}</span>
        </p>
      )}
      {children}
    </div>
  );
}
