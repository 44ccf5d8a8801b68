import { type ReactNode, useEffect, useMemo, useState } from "react";
import { useAgent, useSession } from "../app/context";
import type { ConversationSummary } from "../gen/patchbay/v2/history_pb";
import { t } from "../i18n/t";
import { askAgent, onPush } from "../link/requests";
import { Fetched } from "../state/fetched";
import { useFetched } from "../state/useFetched";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";

export function ShareDialog({ summary, onClose }: { summary: ConversationSummary; onClose(): void }): ReactNode {
  const { link, pageUrl } = useSession();
  const agentId = useAgent().agent.id;
  const conversationId = summary.id;
  const fetched = useMemo(() => {
    const request = { case: "historyShareGet", value: { conversationId } } as const;
    return new Fetched(async () => (await askAgent(link, agentId, request, "historyShareGetResp")).share);
  }, [link, agentId, conversationId]);
  useEffect(
    () => onPush(link, "historyEvent", (event) => event.conversationId === conversationId && fetched.invalidate()),
    [link, fetched, conversationId],
  );
  const { value: share, problem } = useFetched(fetched);
  // Tools' output is where secrets turn up, so a new link starts without it.
  const [redactWish, setRedactWish] = useState(true);
  const action = useAction();
  const redacted = share?.enabled && !action.busy ? share.redactToolContent : redactWish;

  const set = (enabled: boolean, redactToolContent: boolean): void => {
    setRedactWish(redactToolContent);
    const request = { case: "historyShareSet", value: { conversationId, enabled, redactToolContent } } as const;
    void action.run(async () => fetched.replace((await askAgent(link, agentId, request, "historyShareSetResp")).share));
  };
  const address = new URL(`share/${encodeURIComponent(share?.token ?? "")}`, pageUrl).href;

  return (
    <Dialog title={t("Share conversation")} onClose={onClose}>
      {share ? (
        <div className="stack">
          <p className="muted">
            {t(
              "Anyone who has the link and can reach this gateway can read the whole conversation, including messages that you send later. It opens while the agent is online.",
            )}
          </p>
          <label className="check">
            <input
              type="checkbox"
              checked={redacted}
              disabled={action.busy}
              onChange={({ target }) => (share.enabled ? set(true, target.checked) : setRedactWish(target.checked))}
            />
            {t("Hide commands, file contents and other tool output")}
          </label>
          {share.enabled && (
            <Field
              label={t("Public link")}
              readOnly
              value={address}
              onText={() => {}}
              onFocus={({ target }) => target.select()}
              action={<CopyButton label={t("Copy link")} text={address} />}
            />
          )}
          <Problem text={action.problem} />
          <div className="buttons">
            <button
              type="button"
              className={share.enabled ? "button danger" : "button primary"}
              disabled={action.busy}
              onClick={() => set(!share.enabled, redacted)}
            >
              {share.enabled ? t("Stop sharing") : t("Create link")}
            </button>
          </div>
        </div>
      ) : (
        <Pending problem={problem} />
      )}
    </Dialog>
  );
}
