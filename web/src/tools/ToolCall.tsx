import "./tools.css";
import { Check, FilePen, FileText, type LucideIcon, Minus, Search, SquareTerminal, Wrench, X } from "lucide-react";
import type { ReactNode } from "react";
import { QuestionCard } from "../asks/QuestionCard";
import { t } from "../i18n/t";
import { awaitsAnswers, awaitsApproval, type ToolPart } from "../transcript/turn";
import { Disclosure } from "../ui/Disclosure";
import { Scrollable } from "../ui/Scrollable";
import { Spinner } from "../ui/Spinner";
import { Approval } from "./Approval";
import { headline, revealHidden } from "./arguments";
import { CallDetails } from "./CallDetails";

const ICONS = new Map<string, LucideIcon>([
  ["Bash", SquareTerminal],
  ["Read", FileText],
  ["Write", FilePen],
  ["Edit", FilePen],
  ["Glob", Search],
  ["Grep", Search],
]);

interface ToolCallProps {
  tool: ToolPart;
  /** Whether its run is still going. */
  active: boolean;
}

export function ToolCall({ tool, active }: ToolCallProps): ReactNode {
  if (active && awaitsApproval(tool)) return <Approval tool={tool} />;
  if (active && awaitsAnswers(tool)) return <QuestionCard tool={tool} />;
  const { name, args, result } = tool;
  const Icon = ICONS.get(name) ?? Wrench;
  const summary = (
    <>
      <Icon />
      <strong className="truncate">{revealHidden(name)}</strong>
      <code className="truncate">{headline(args)}</code>
      <ToolState tool={tool} active={active} />
    </>
  );
  return (
    <Disclosure className="tool" summary={summary}>
      {/* The result of questions repeats them, with their answers. */}
      {(name !== "AskUserQuestion" || !result || result.isError) && <CallDetails args={args} />}
      {result?.text && (
        <Scrollable className="tool-result">
          <pre className={result.isError ? "tool-text danger-text" : "tool-text"}>{result.text}</pre>
        </Scrollable>
      )}
      {result?.trimmed && <p className="tool-note">{t("The rest of this output shows when the run ends.")}</p>}
    </Disclosure>
  );
}

function ToolState({ tool: { result }, active }: ToolCallProps): ReactNode {
  if (!result) return active ? <Spinner /> : <Minus role="img" aria-label={t("No result")} />;
  if (result.isError) return <X className="danger-text" role="img" aria-label={t("Failed")} />;
  return <Check className="success-text" role="img" aria-label={t("Done")} />;
}
