import "../engines/engines.css";
import { type ReactNode, useMemo, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { ModelField } from "../engines/ModelField";
import { t } from "../i18n/t";
import { Form } from "../settings/Form";
import { Fetched } from "../state/fetched";
import { asNumber } from "../state/json";
import { useFetched } from "../state/useFetched";
import { useSettled } from "../state/useSettled";
import { ChoiceField } from "../ui/ChoiceField";
import { Field } from "../ui/Field";
import { LongField } from "../ui/LongField";
import { useGate } from "../workspace/GateNotice";
import { formatRun, REPEATS, readRepeat, withSeconds, writeRepeat } from "./repeat";
import { manageCron, type TaskFields } from "./tasks";

interface TaskFormProps {
  title: string;
  initial: TaskFields;
  onSave(fields: TaskFields): Promise<unknown>;
  onClose(): void;
}

export function TaskForm({ title, initial, onSave, onClose }: TaskFormProps): ReactNode {
  const [task, setTask] = useState(initial);
  const [repeat, setRepeat] = useState(readRepeat(initial.cron));
  const gateOpen = useGate("terminal");
  const set = (change: Partial<TaskFields>): void => setTask({ ...task, ...change });
  const cron = repeat ? writeRepeat(repeat.days, repeat.time) : withSeconds(task.cron);
  const chooseRepeat = (days: string): void => {
    set({ cron });
    setRepeat(days ? { days, time: repeat?.time ?? "09:00" } : undefined);
  };
  // A patch keeps what it leaves out, so no model is spelled as an empty one.
  const save = (): Promise<unknown> =>
    onSave({ ...task, cron, selectedModel: task.selectedModel ?? { customProviderId: "", model: "" } });

  return (
    <Form title={title} onSave={save} onClose={onClose}>
      <Field label={t("Name")} required value={task.name} onText={(name) => set({ name })} />
      {(gateOpen || initial.type === "bash") && (
        <ChoiceField
          label={t("Action")}
          value={task.type}
          choices={[
            ["prompt", t("Send a prompt")],
            ["bash", t("Run a command")],
          ]}
          onChoose={(type) => set({ type })}
        />
      )}
      {task.type === "prompt" && (
        <>
          <LongField label={t("Prompt")} required rows={3} value={task.prompt} onText={(prompt) => set({ prompt })} />
          <ModelField
            label={t("Answered by")}
            unset={t("The default model")}
            value={task.selectedModel}
            onChoose={(selectedModel) => set({ selectedModel })}
          />
        </>
      )}
      {task.type === "bash" && (
        <>
          <LongField
            label={t("Command")}
            required
            rows={3}
            autoCapitalize="off"
            autoCorrect="off"
            spellCheck={false}
            value={task.script}
            onText={(script) => set({ script })}
          />
          <Field
            label={t("Time limit in seconds")}
            type="number"
            required
            min={1}
            value={task.timeoutSeconds || ""}
            onText={(seconds) => set({ timeoutSeconds: Number(seconds) })}
          />
        </>
      )}
      <div className="field-pair">
        <ChoiceField
          label={t("Repeat")}
          value={repeat?.days ?? ""}
          choices={[...REPEATS, ["", t("By a cron expression")]]}
          onChoose={chooseRepeat}
        />
        {repeat ? (
          <Field
            label={t("Time")}
            type="time"
            required
            value={repeat.time}
            onText={(time) => setRepeat({ ...repeat, time })}
          />
        ) : (
          <Field label={t("Cron expression")} required value={task.cron} onText={(cron) => set({ cron })} />
        )}
      </div>
      <Field
        label={t("Time zone")}
        placeholder={t("The machine's own")}
        value={task.timeZone}
        onText={(timeZone) => set({ timeZone })}
      />
      <NextRun cron={cron} timeZone={task.timeZone.trim()} />
      <Field label={t("Folder")} value={task.workdir} onText={(workdir) => set({ workdir })} />
    </Form>
  );
}

/** The agent's own reading of a schedule, while it is typed. */
function NextRun(typed: { cron: string; timeZone: string }): ReactNode {
  const { link } = useSession();
  const agentId = useAgent().agent.id;
  const expression = useSettled(typed.cron);
  const timeZone = useSettled(typed.timeZone);
  const checked = useMemo(
    () => new Fetched(() => manageCron(link, agentId, "validate", "", { expression, timeZone })),
    [link, agentId, expression, timeZone],
  );
  const { value, problem } = useFetched(checked);
  const next = asNumber(value?.nextRunAt);
  return (
    <small className={problem ? "danger-text" : undefined} role="status">
      {problem || (next > 0 ? t("The next run is on {time}, your time.", { time: formatRun(next) }) : "\u00a0")}
    </small>
  );
}
