import { Check, X } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent } from "../app/context";
import { routeHash } from "../app/route";
import { t } from "../i18n/t";
import { useAgentData } from "../settings/useAgentData";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import { useAction } from "../ui/useAction";
import { formatRun } from "./repeat";
import { listResults, manageCron, type Task, type TaskResult } from "./tasks";

interface TaskResultsProps {
  task: Task;
  onBack(): void;
  onLeave(): void;
}

export function TaskResults({ task, onBack, onLeave }: TaskResultsProps): ReactNode {
  const agentId = useAgent().agent.id;
  const { value, problem, change } = useAgentData((...to) => listResults(...to, task.id));
  const action = useAction();
  const ask = (verb: string) => (): void => void action.run(() => change((...to) => manageCron(...to, verb, task.id)));
  return (
    <div className="stack">
      <h3>{task.fields.name}</h3>
      <div className="buttons">
        <button type="button" className="button quiet" onClick={onBack}>
          {t("All tasks")}
        </button>
        <button type="button" className="button" disabled={action.busy || !value?.length} onClick={ask("clear_runs")}>
          {t("Clear results")}
        </button>
        <button type="button" className="button primary" disabled={action.busy} onClick={ask("run_now")}>
          {t("Run now")}
        </button>
      </div>
      <Problem text={action.problem} />
      {!value && <Pending problem={problem} />}
      {value?.length === 0 && <p className="muted">{t("This task has no results yet.")}</p>}
      <ul className="setting-rows" aria-label={t("Results")}>
        {value?.map(({ id, startedAt, state, output, error, conversationId }) => (
          <li key={id}>
            <div className="task-result">
              <ResultState state={state} /> <time>{formatRun(startedAt)}</time>
              {conversationId && (
                <a href={routeHash({ agentId, conversationId })} onClick={onLeave}>
                  {t("Open conversation")}
                </a>
              )}
            </div>
            {error && <small className="danger-text">{error}</small>}
            {output && <pre className="task-output">{output}</pre>}
          </li>
        ))}
      </ul>
    </div>
  );
}

function ResultState({ state }: Pick<TaskResult, "state">): ReactNode {
  if (state === "running") return <Spinner />;
  if (state === "failed") return <X className="danger-text" role="img" aria-label={t("Failed")} />;
  return <Check className="success-text" role="img" aria-label={t("Done")} />;
}
