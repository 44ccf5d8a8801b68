import "./plan.css";
import { Circle, CircleCheck, CircleDot, ListChecks } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "../i18n/t";
import { asObjects, asString } from "../state/json";
import { awaitsApproval, type Part, type Turn } from "../transcript/turn";
import { Disclosure } from "../ui/Disclosure";

interface Step {
  content: string;
  status: string;
}

/** The steps of a part that is an engine's plan. */
export function planIn(part: Part): Step[] {
  if (part.kind !== "tool" || part.id !== "patchbay-plan" || awaitsApproval(part)) return [];
  return asObjects(part.args.entries).map((entry) => ({
    content: asString(entry.content),
    status: asString(entry.status),
  }));
}

export function PlanSteps({ steps }: { steps: Step[] }): ReactNode {
  return (
    <ol className="plan" aria-label={t("Plan")}>
      {steps.map(({ content, status }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: a plan is replaced as a whole
        <li key={index}>
          <StepState status={status} /> {content}
        </li>
      ))}
    </ol>
  );
}

function StepState({ status }: { status: string }): ReactNode {
  if (status === "completed") return <CircleCheck className="success-text" role="img" aria-label={t("Done")} />;
  if (status === "in_progress") return <CircleDot role="img" aria-label={t("In progress")} />;
  return <Circle className="muted" role="img" aria-label={t("To do")} />;
}

/** Keeps a running turn's plan in sight after it has scrolled away. */
export function CurrentPlan({ turn }: { turn: Turn | undefined }): ReactNode {
  const steps = turn?.parts.flatMap(planIn) ?? [];
  if (steps.length === 0) return null;
  const done = steps.filter(({ status }) => status === "completed").length;
  const summary = (
    <>
      <ListChecks /> <strong>{t("{done} of {total} steps done", { done, total: steps.length })}</strong>
      <span className="truncate">{steps.find(({ status }) => status === "in_progress")?.content}</span>
    </>
  );
  return (
    <Disclosure className="current-plan" summary={summary}>
      <PlanSteps steps={steps} />
    </Disclosure>
  );
}
