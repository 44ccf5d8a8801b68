import { KeyRound, Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useSession } from "../app/context";
import { t } from "../i18n/t";
import { asString } from "../state/json";
import { useStore } from "../state/useStore";
import { Confirm } from "../ui/Confirm";
import { IconButton } from "../ui/IconButton";
import { NameDialog } from "../ui/NameDialog";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { agentCommand, listAgents, MAX_NAME_LENGTH, newAgentId, type RegisteredAgent, readAddress } from "./access";
import { SecretDialog } from "./SecretDialog";
import { useListing } from "./useListing";

type Task = { kind: "add" } | { kind: "rename" | "rotate" | "remove"; agent: RegisteredAgent };

export function AgentsPane(): ReactNode {
  const { api, directory, pageUrl, newAgentCommand } = useSession();
  const { value, problem, refresh } = useListing(listAgents);
  const known = useStore(directory.agents);
  const [task, setTask] = useState<Task>();
  const command = useStore(newAgentCommand);
  useEffect(() => directory.agents.subscribe(refresh), [directory, refresh]);
  if (!value) return <Pending problem={problem} />;

  const change = async (method: "POST" | "PATCH" | "DELETE", id: string, name?: string): Promise<void> => {
    const path = `agents/${encodeURIComponent(id)}${method === "POST" ? "/token" : ""}`;
    const token = asString((await api(method, path, { name })).token);
    if (token) newAgentCommand.set(agentCommand(readAddress(pageUrl) ?? "", id, token));
    else directory.refresh();
  };
  // Learning of the first agent draws the whole page anew, which is put off until its token has been copied.
  const closeCommand = (): void => {
    newAgentCommand.set("");
    directory.refresh();
  };
  const nameOf = (agent: RegisteredAgent): string => known?.find(({ id }) => id === agent.id)?.name ?? agent.id;
  const onClose = (): void => setTask(undefined);
  const naming = { label: t("Name"), maxLength: MAX_NAME_LENGTH, onClose };
  return (
    <>
      <div className="access-lead">
        <p className="muted">{t("An agent with a token of its own can connect as itself, and do nothing else.")}</p>
        <button type="button" className="button primary" onClick={() => setTask({ kind: "add" })}>
          <Plus /> {t("Add an agent")}
        </button>
      </div>
      <Problem text={problem} />
      <ul className="access-list" aria-label={t("Agents")}>
        {value.map((agent) => {
          const name = nameOf(agent);
          const online = known?.some((each) => each.id === agent.id && each.online);
          const credential = agent.hasToken ? t("Has its own token") : t("Has no token of its own");
          return (
            <li key={agent.id}>
              <span className={online ? "dot online" : "dot"} />
              <div>
                <strong>{name}</strong>
                <small className="access-facts">
                  {[online ? t("Online") : t("Offline"), credential, agent.version].filter(Boolean).join(" · ")}
                </small>
                {name !== agent.id && <small className="access-facts">{agent.id}</small>}
              </div>
              <span className="access-actions">
                <IconButton
                  label={t("Rename {name}", { name })}
                  icon={Pencil}
                  onClick={() => setTask({ kind: "rename", agent })}
                />
                <IconButton
                  label={t("New token for {name}", { name })}
                  icon={KeyRound}
                  onClick={() => setTask({ kind: "rotate", agent })}
                />
                <IconButton
                  label={t("Remove {name}", { name })}
                  icon={Trash2}
                  onClick={() => setTask({ kind: "remove", agent })}
                />
              </span>
            </li>
          );
        })}
      </ul>
      {task?.kind === "add" && (
        <NameDialog
          title={t("Add an agent")}
          verb={t("Add")}
          onName={(name) => change("POST", newAgentId(), name)}
          {...naming}
        />
      )}
      {task?.kind === "rename" && (
        <NameDialog
          title={t("Rename the agent")}
          verb={t("Rename")}
          initial={task.agent.name}
          onName={(name) => change("PATCH", task.agent.id, name)}
          {...naming}
        />
      )}
      {task?.kind === "rotate" && (
        <Confirm
          title={t("Give {name} a new token?", { name: nameOf(task.agent) })}
          verb={t("Replace")}
          onConfirm={() => change("POST", task.agent.id)}
          onClose={onClose}
        >
          {t(
            "It is disconnected now. If it has a token of its own, that stops working, and you must start it again with the new one.",
          )}
        </Confirm>
      )}
      {task?.kind === "remove" && (
        <Confirm
          title={t("Remove {name}?", { name: nameOf(task.agent) })}
          verb={t("Remove")}
          onConfirm={() => change("DELETE", task.agent.id)}
          onClose={onClose}
        >
          {t(
            "It is disconnected, and messages that wait for it are dropped. Its history stays on its machine. If it uses the gateway's token, it comes back until you stop it there.",
          )}
        </Confirm>
      )}
      {command && !task && (
        <SecretDialog
          title={t("Start the agent")}
          parts={[[t("On its machine, in the folder to work in, run:"), command]]}
          onClose={closeCommand}
        />
      )}
    </>
  );
}
