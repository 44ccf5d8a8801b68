import "./agents.css";
import { ChevronsUpDown } from "lucide-react";
import type { ReactNode } from "react";
import { navigate } from "../app/navigation";
import { t } from "../i18n/t";
import type { Agent } from "./directory";

export function AgentPicker({ agents, selected }: { agents: Agent[]; selected: Agent }): ReactNode {
  return (
    <div className="agent-picker">
      <span className={selected.online ? "dot online" : "dot"} />
      <select
        aria-label={t("Agent")}
        value={selected.id}
        onChange={(event) => navigate({ agentId: event.target.value })}
      >
        {agents.map(({ id, name, online }) => (
          <option key={id} value={id}>
            {online ? name : t("{name} (offline)", { name })}
          </option>
        ))}
      </select>
      <ChevronsUpDown />
    </div>
  );
}
