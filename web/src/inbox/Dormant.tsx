import { Moon } from "lucide-react";
import type { ReactNode } from "react";
import { useSession } from "../app/context";
import type { InboxEntry } from "../gen/patchbay/v2/inbox_pb";
import { locales } from "../i18n/language";
import { t } from "../i18n/t";
import { Needs } from "../signin/Needs";
import { useStore } from "../state/useStore";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { useEntries } from "./useInbox";

/** Says that a prompt waits at the gateway for its machine, and lets the user take it back. */
export function DormantFoot({ entry }: { entry: InboxEntry }): ReactNode {
  const { inbox } = useSession();
  const action = useAction();
  const until = new Date(Number(entry.expiresAtMs)).toLocaleString(locales, {
    weekday: "short",
    hour: "numeric",
    minute: "2-digit",
  });
  return (
    <>
      <div className="prompt-foot">
        <span className="whereabouts" role="status">
          <Moon /> {t("Waits at the gateway until {until}.", { until })}
        </span>
        <Needs scope="write">
          <button
            type="button"
            className="button quiet"
            disabled={action.busy}
            onClick={() => action.run(() => inbox.withdraw(entry))}
          >
            {t("Withdraw")}
          </button>
        </Needs>
      </div>
      <Problem text={action.problem} />
    </>
  );
}

/** The prompts that other devices have left waiting in a conversation. */
export function DormantPrompts({ agentId, conversationId }: { agentId: string; conversationId: string }): ReactNode {
  const own = useStore(useSession().outbox.prompts).map(({ requestId }) => requestId);
  return useEntries()
    ?.filter((entry) => entry.agentId === agentId && entry.conversationId === conversationId)
    .filter(({ state, clientRequestId }) => state === "dormant" && !own.includes(clientRequestId))
    .sort((a, b) => Number(a.expiresAtMs - b.expiresAtMs))
    .map((entry) => (
      <div className="prompt" key={entry.runId}>
        <article className="bubble gateway" aria-label={t("Your message")}>
          {entry.title}
        </article>
        <DormantFoot entry={entry} />
      </div>
    ));
}
