import { CircleAlert, Clock } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent, useSession } from "../app/context";
import { routeHash } from "../app/route";
import { t } from "../i18n/t";
import { useStore } from "../state/useStore";

const PREVIEW_LENGTH = 80;

/** Leads to each prompt that is stuck, even if its conversation is not listed or no longer exists. */
export function UnsentList(): ReactNode {
  const { outbox } = useSession();
  const { agent } = useAgent();
  const stuck = useStore(outbox.prompts).filter((prompt) => prompt.agentId === agent.id && prompt.note);
  if (stuck.length === 0) return null;
  return (
    <div>
      <h2>{t("Not delivered")}</h2>
      <ul>
        {stuck.map(({ id, agentId, conversationId, text, files, stage }) => (
          <li key={id}>
            <a className="nav-item" href={routeHash({ agentId, conversationId, promptId: id })}>
              <span className="truncate">{text.slice(0, PREVIEW_LENGTH) || files?.[0]?.fileName}</span>
              {stage === "refused" ? <CircleAlert className="danger-text" /> : <Clock className="muted" />}
            </a>
          </li>
        ))}
      </ul>
    </div>
  );
}
