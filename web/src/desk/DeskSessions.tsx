import { RefreshCw } from "lucide-react";
import { type ReactNode, useEffect, useMemo, useRef, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { navigate, usePanelBesideChat } from "../app/navigation";
import { askEngines } from "../engines/requests";
import { baseName } from "../folders/paths";
import { useWorkdir } from "../folders/useWorkdir";
import type { EngineSession } from "../gen/patchbay/v2/engines_pb";
import { t } from "../i18n/t";
import { whenReachable } from "../link/requests";
import { Fetched } from "../state/fetched";
import { useFetched, useShown } from "../state/useFetched";
import { useStore } from "../state/useStore";
import { formatMoment } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import { useAction } from "../ui/useAction";

/** They stand above the conversations, which must stay in sight. */
const FIRST_SHOWN = 3;

/** The sessions that engines keep by themselves, such as those begun in a terminal. */
export function DeskSessions(): ReactNode {
  const { link } = useSession();
  const { agent, settings } = useAgent();
  const { providers = [] } = useStore(settings.view);
  const workdir = useWorkdir();
  const panel = usePanelBesideChat();
  const listed = useMemo(
    () => new Fetched(() => askEngines(link, agent.id, { action: "sessions", workdir })),
    [link, agent.id, workdir],
  );
  const shown = useShown();
  useEffect(
    () => (shown ? whenReachable(link, agent.id, () => listed.invalidate()) : undefined),
    [link, agent.id, listed, shown],
  );
  const { sessions = [], problems = [], canList } = useFetched(listed).value ?? {};
  const [limit, setLimit] = useState(FIRST_SHOWN);
  const [opening, setOpening] = useState<EngineSession>();
  const [checked, setChecked] = useState(false);
  const action = useAction();
  const section = useRef<HTMLDivElement>(null);

  const refresh = async (): Promise<void> => {
    setOpening(undefined);
    listed.replace(await askEngines(link, agent.id, { action: "sessions", workdir, refresh: true }));
    setChecked(true);
  };
  const open = async (session: EngineSession): Promise<void> => {
    setOpening(session);
    const request = { action: "open_session", providerId: session.providerId, sessionId: session.id, workdir };
    const { conversation } = await askEngines(link, agent.id, request);
    section.current?.closest("dialog")?.close();
    navigate({ agentId: agent.id, conversationId: conversation?.id, panel });
    listed.invalidate();
  };
  const about = ({ providerId, cwd, updatedAt }: EngineSession): string => {
    const engine = providers.find(({ id }) => id === providerId)?.name;
    return [engine, baseName(cwd), updatedAt && formatMoment(new Date(Number(updatedAt)))].filter(Boolean).join(" · ");
  };

  if (!canList) return null;
  return (
    <div ref={section}>
      <div className="group-head">
        <h2 className="truncate">{t("From the desk")}</h2>
        <IconButton
          className="small"
          label={t("Look for sessions again")}
          icon={RefreshCw}
          disabled={action.busy}
          onClick={() => action.run(refresh)}
        />
      </div>
      <ul aria-label={t("From the desk")}>
        {sessions.slice(0, limit).map((session) => (
          <li key={`${session.providerId}/${session.id}`}>
            <button
              type="button"
              className="nav-item with-detail stays"
              disabled={action.busy}
              onClick={() => action.run(() => open(session))}
            >
              <span className="truncate">{session.title || t("Untitled")}</span>
              <small>
                {action.busy && opening === session ? (
                  <>
                    <Spinner /> {t("Opening…")}
                  </>
                ) : (
                  about(session)
                )}
              </small>
            </button>
          </li>
        ))}
      </ul>
      {sessions.length === 0 && <p className="conversations-note">{t("There are no new sessions.")}</p>}
      {sessions.length > limit && (
        <button type="button" className="button quiet" onClick={() => setLimit(limit + 20)}>
          {t("Show more sessions")}
        </button>
      )}
      <Problem text={action.problem || (checked ? problems.join("\n") : "")} />
    </div>
  );
}
