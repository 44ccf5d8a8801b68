import { History } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useWorkdir } from "../folders/useWorkdir";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { NewButton } from "../settings/Form";
import { Row } from "../settings/Row";
import type { AgentData } from "../settings/useAgentData";
import type { JsonObject } from "../state/json";
import { IconButton } from "../ui/IconButton";
import { Pending } from "../ui/Pending";
import { useGate } from "../workspace/GateNotice";
import { formatRun } from "./repeat";
import { TaskForm } from "./TaskForm";
import { TaskResults } from "./TaskResults";
import { applyStep, creation, readFields, type Schedule, type Task, type TaskFields } from "./tasks";

interface ScheduleTabProps {
  schedule: AgentData<Schedule>;
  /** Called when a link leads to a conversation. */
  onLeave(): void;
}

const LAST_RUN = {
  running: t("It is running."),
  done: t("The last run went well."),
  failed: t("The last run failed."),
};

export function ScheduleTab({ schedule: { value, problem, change }, onLeave }: ScheduleTabProps): ReactNode {
  const workdir = useWorkdir();
  const gateOpen = useGate("terminal");
  const [editing, setEditing] = useState<{ task?: Task; step(now: Schedule, fields: TaskFields): JsonObject }>();
  const [openId, setOpenId] = useState("");
  if (!value) return <Pending problem={problem} />;

  const apply = (op: JsonObject): Promise<void> => change((...to) => applyStep(...to, value, op));
  if (editing) {
    const { task, step } = editing;
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    return (
      <TaskForm
        title={task ? t("Edit task") : t("Add a task")}
        initial={task?.fields ?? readFields({ type: "prompt", cron: "0 0 9 * * *", timeZone, workdir })}
        onSave={(fields) => apply(step(value, fields))}
        onClose={() => setEditing(undefined)}
      />
    );
  }
  const open = value.tasks.find(({ id }) => id === openId);
  if (open) return <TaskResults task={open} onBack={() => setOpenId("")} onLeave={onLeave} />;
  return (
    <div className="stack">
      <p className="muted">{t("A task runs on the agent's machine at the times that you set, with no page open.")}</p>
      <ul className="setting-rows">
        {value.tasks.map((task) => (
          <Row
            key={task.id}
            name={task.fields.name}
            detail={describe(task)}
            on={task.enabled}
            onSwitch={(enabled) => apply({ op: "update", id: task.id, patch: { enabled } })}
            onEdit={() => setEditing({ task, step: (_, patch) => ({ op: "update", id: task.id, patch }) })}
            onRemove={() => apply({ op: "delete", id: task.id })}
            actions={
              <IconButton
                className="small"
                label={t("Results of {name}", { name: task.fields.name })}
                icon={History}
                onClick={() => setOpenId(task.id)}
              />
            }
          />
        ))}
      </ul>
      <NewButton label={t("New task")} onClick={() => setEditing({ step: creation(value) })} />
      {!gateOpen && (
        <p className="muted">
          <Sentence
            phrase="To let a task run a command, start the agent with {flag}."
            values={{ flag: <code>--allow terminal</code> }}
          />
        </p>
      )}
    </div>
  );
}

function describe({ enabled, nextRunAt, last, fields }: Task): string {
  const next = nextRunAt > 0 ? t("The next run is on {time}.", { time: formatRun(nextRunAt) }) : fields.cron;
  return `${enabled ? next : t("It is switched off.")} ${last ? LAST_RUN[last.state] : ""}`;
}
