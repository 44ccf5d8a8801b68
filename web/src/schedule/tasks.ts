import { t } from "../i18n/t";
import type { Link } from "../link/link";
import { askAgent } from "../link/requests";
import { asNumber, asObject, asObjects, asString, type JsonObject, parseJson } from "../state/json";

/** What a user sets of a task. */
export interface TaskFields {
  name: string;
  cron: string;
  timeZone: string;
  type: string;
  prompt: string;
  script: string;
  workdir: string;
  selectedModel: unknown;
  timeoutSeconds: number;
}

export interface Task {
  id: string;
  enabled: boolean;
  fields: TaskFields;
  /** Unix milliseconds; 0 if the agent does not say. */
  nextRunAt: number;
  last: TaskResult | undefined;
}

export interface Schedule {
  revision: number;
  tasks: Task[];
}

export interface TaskResult {
  id: string;
  startedAt: number;
  state: "running" | "done" | "failed";
  output: string;
  error: string;
  conversationId: string;
}

export async function manageCron(
  link: Link,
  agentId: string,
  action: string,
  taskId = "",
  args: object = {},
): Promise<JsonObject> {
  const value = { action, taskId, taskJson: JSON.stringify(args) };
  return asObject(
    parseJson((await askAgent(link, agentId, { case: "cronManage", value }, "cronManageResp")).resultJson),
  );
}

export async function readSchedule(link: Link, agentId: string): Promise<Schedule> {
  const cron = asObject((await manageCron(link, agentId, "snapshot")).cron);
  return { revision: asNumber(cron.revision), tasks: asObjects(cron.tasks).map(readTask) };
}

/** Makes one step on top of the tasks as they were last read. */
export async function applyStep(link: Link, agentId: string, { revision }: Schedule, op: JsonObject): Promise<void> {
  const { status } = await manageCron(link, agentId, "cron_apply", "", { baseRevision: revision, ops: [op] });
  if (status !== "ok") throw new Error(t("The tasks were just changed on another device. Try again."));
}

/** The steps of one form for a new task. A try whose reply was lost may have made it, and then the next changes that one. */
export function creation(before: Schedule): (now: Schedule, fields: TaskFields) => JsonObject {
  const known = new Set(before.tasks.map(({ id }) => id));
  const tried = new Set<string>();
  return (now, fields) => {
    const made = now.tasks.find(({ id, fields: { name } }) => !known.has(id) && tried.has(name.trim()));
    tried.add(fields.name.trim());
    return made ? { op: "update", id: made.id, patch: fields } : { op: "create", item: { ...fields, enabled: true } };
  };
}

export async function listResults(link: Link, agentId: string, taskId: string): Promise<TaskResult[]> {
  return asObjects((await manageCron(link, agentId, "list_runs", taskId)).runs).map(readResult);
}

export function readFields(task: JsonObject): TaskFields {
  return {
    name: asString(task.name),
    cron: asString(task.cron),
    timeZone: asString(task.timeZone),
    type: asString(task.type),
    prompt: asString(task.prompt),
    script: asString(task.script),
    workdir: asString(task.workdir),
    selectedModel: task.selectedModel,
    timeoutSeconds: asNumber(task.timeoutSeconds) || 300,
  };
}

function readTask(task: JsonObject): Task {
  return {
    id: asString(task.id),
    enabled: task.enabled === true,
    fields: readFields(task),
    nextRunAt: asNumber(task.nextRunAt),
    last: task.lastRun ? readResult(asObject(task.lastRun)) : undefined,
  };
}

function readResult(run: JsonObject): TaskResult {
  const ended = run.success ? "done" : "failed";
  return {
    id: asString(run.id),
    startedAt: asNumber(run.startedAt),
    state: run.finishedAt ? ended : "running",
    output: asString(run.output),
    error: asString(run.error),
    conversationId: asString(run.conversationId),
  };
}
