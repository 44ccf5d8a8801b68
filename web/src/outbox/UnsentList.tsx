import "./outbox.css";
import { CircleAlert, Clock, X } from "lucide-react";
import type { ReactNode } from "react";
import type { Agent } from "../agents/directory";
import { useAgent, useSession } from "../app/context";
import { routeHash } from "../app/route";
import { t } from "../i18n/t";
import { useStore } from "../state/useStore";
import { CopyButton } from "../ui/CopyButton";
import { IconButton } from "../ui/IconButton";
import type { Prompt } from "./prompt";

const PREVIEW_LENGTH = 80;

function Preview({ text, files }: Pick<Prompt, "text" | "files">): ReactNode {
  return <span className="truncate">{text.slice(0, PREVIEW_LENGTH) || files?.[0]?.fileName}</span>;
}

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
              <Preview text={text} files={files} />
              {stage === "refused" ? <CircleAlert className="danger-text" /> : <Clock className="muted" />}
            </a>
          </li>
        ))}
      </ul>
    </div>
  );
}

/** The unsent prompts of agents that the gateway no longer lists. They have no page, but fill the outbox. */
export function StrandedList({ agents }: { agents: Agent[] }): ReactNode {
  const { outbox } = useSession();
  const stranded = useStore(outbox.prompts).filter(
    ({ agentId, stage, waiting }) => (stage !== "gateway" || waiting) && !agents.some(({ id }) => id === agentId),
  );
  if (stranded.length === 0) return null;
  return (
    <section className="stranded" aria-label={t("Unsent, for a removed agent")}>
      <h2>{t("Unsent, for a removed agent")}</h2>
      <ul>
        {stranded.map(({ id, text, files }) => (
          <li key={id}>
            <Preview text={text} files={files} />
            {text && <CopyButton label={t("Copy message")} text={text} />}
            <IconButton className="small" label={t("Discard")} icon={X} onClick={() => outbox.remove(id)} />
          </li>
        ))}
      </ul>
    </section>
  );
}
