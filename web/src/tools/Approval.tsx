import { ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import { AnswerFoot } from "../asks/AnswerFoot";
import { useAnswer } from "../asks/context";
import { t } from "../i18n/t";
import type { ToolPart } from "../transcript/turn";
import { revealHidden } from "./arguments";
import { CallDetails } from "./CallDetails";

type Decision = "approve" | "approve_session" | "deny";

/** Asks about one call. It goes away when the stream says so, whichever device answered. */
export function Approval({ tool }: { tool: ToolPart }): ReactNode {
  const { delivery, give } = useAnswer(tool.id);
  const name = revealHidden(tool.name);
  const button = (decision: Decision, label: string, look: string, title?: string): ReactNode => (
    <button
      type="button"
      className={`button ${look}`}
      title={title}
      // The second click of a double click could land on the next approval, unread.
      onClick={(event) => event.detail <= 1 && give({ action: "tool_approval", request: { decision } })}
    >
      {label}
    </button>
  );
  return (
    <section className="approval" aria-label={t("Approval for {tool}", { tool: name })}>
      <h2>
        <ShieldQuestion /> <span>{t("Allow {tool}?", { tool: name })}</span>
      </h2>
      <CallDetails args={tool.args} />
      <AnswerFoot delivery={delivery}>
        {button(
          "approve_session",
          t("Always allow"),
          "always",
          t("Allow every {tool} call in this conversation", { tool: name }),
        )}
        {button("deny", t("Deny"), "")}
        {button("approve", t("Approve"), "primary")}
      </AnswerFoot>
    </section>
  );
}
