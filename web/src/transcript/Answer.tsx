import { Brain, FoldVertical } from "lucide-react";
import { memo, type ReactNode, useState } from "react";
import { t } from "../i18n/t";
import { LazyMarkdown } from "../markdown/LazyMarkdown";
import { PlanSteps, planIn } from "../plan/Plan";
import { ToolCall } from "../tools/ToolCall";
import { Disclosure } from "../ui/Disclosure";
import { awaitsUser, type Part } from "./turn";

/** One run can make thousands of tool calls; earlier steps are drawn on request. */
const STEPS_PER_PAGE = 100;

export function Answer({ parts, active }: { parts: Part[]; active: boolean }): ReactNode {
  const [limit, setLimit] = useState(STEPS_PER_PAGE);
  const hidden = Math.max(0, parts.length - limit);
  return (
    <article className="answer" aria-label={t("Answer")}>
      {hidden > 0 && (
        <button type="button" className="button pager" onClick={() => setLimit(limit + STEPS_PER_PAGE)}>
          {t("Show earlier steps ({count})", { count: hidden })}
        </button>
      )}
      {parts.map((part, index) => {
        const tool = part.kind === "tool";
        if (index < hidden && !(tool && active && awaitsUser(part))) return null;
        // biome-ignore lint/suspicious/noArrayIndexKey: parts are only ever appended
        return <PartView key={index} part={part} active={active && (tool || index === parts.length - 1)} />;
      })}
    </article>
  );
}

const PartView = memo(function PartView({ part, active }: { part: Part; active: boolean }): ReactNode {
  const steps = planIn(part);
  if (steps.length > 0) return <PlanSteps steps={steps} />;
  if (part.kind === "tool") return <ToolCall tool={part} active={active} />;
  const text = <LazyMarkdown text={part.text} streaming={active} />;
  if (part.kind === "text") return text;
  const thinking = part.kind === "thinking";
  const summary = (
    <>
      {thinking ? <Brain /> : <FoldVertical />} {thinking ? t("Thinking") : t("Summary of earlier messages")}
    </>
  );
  return (
    <Disclosure className="aside" summary={summary}>
      {text}
    </Disclosure>
  );
});
