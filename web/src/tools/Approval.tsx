import { ShieldQuestion } from "lucide-react";
import type { ReactNode } from "react";
import type { Decision } from "../queue/queues";
import { Needs } from "../signin/Needs";
import { useTurnActions } from "../transcript/actions";
import type { ToolPart } from "../transcript/turn";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { CallDetails } from "./CallDetails";

/** Asks about one call. It goes away when the stream says so, whichever device answered. */
export function Approval({ tool }: { tool: ToolPart }): ReactNode {
  const { decide } = useTurnActions();
  const action = useAction();
  const button = (decision: Decision, label: string, look: string, title?: string): ReactNode => (
    <button
      type="button"
      className={`button ${look}`}
      title={title}
      disabled={action.busy}
      // The second click of a double click could land on the next approval, unread.
      onClick={(event) => event.detail <= 1 && action.run(() => decide(tool.id, decision))}
    >
      {label}
    </button>
  );
  return (
    <section className="approval" aria-label={`Approval for ${tool.name}`}>
      <h2>
        <ShieldQuestion /> <span>Allow {tool.name}?</span>
      </h2>
      <CallDetails args={tool.args} />
      <div className="approval-foot">
        <Problem text={action.problem} />
        <Needs scope="approvals" otherwise={<small>Answer on a device whose token has the approvals scope.</small>}>
          <div className="buttons">
            {button("approve_session", "Always allow", "always", `Allow every ${tool.name} call in this conversation`)}
            {button("deny", "Deny", "")}
            {button("approve", "Approve", "primary")}
          </div>
        </Needs>
      </div>
    </section>
  );
}
