import "./conversations.css";
import { Link2, Search, SquarePen } from "lucide-react";
import { lazy, type ReactNode, useState } from "react";
import { serves } from "../agents/directory";
import { useAgent, useSession } from "../app/context";
import { usePanelBesideChat } from "../app/navigation";
import { routeHash } from "../app/route";
import { DeskSessions } from "../desk/DeskSessions";
import { t } from "../i18n/t";
import { UnsentList } from "../outbox/UnsentList";
import { useScope } from "../signin/Needs";
import { useStore } from "../state/useStore";
import { Lazy } from "../ui/Lazy";
import { groupConversations } from "./groups";

const SearchResults = lazy(async () => ({ default: (await import("../search/SearchResults")).SearchResults }));

/** The agent's conversations, or those that a search finds. */
export function ConversationList({ currentId }: { currentId: string | undefined }): ReactNode {
  const searchable = serves(useAgent().agent, "SEARCH");
  const [typed, setTyped] = useState("");
  return (
    <>
      {searchable && (
        <label className="search-box">
          <Search />
          <input
            type="search"
            aria-label={t("Search conversations")}
            placeholder={t("Search")}
            maxLength={200}
            value={typed}
            onChange={(event) => setTyped(event.target.value)}
          />
        </label>
      )}
      <section className="conversations" aria-label={t("Conversations")}>
        {searchable && typed.trim() ? (
          <Lazy>
            <SearchResults typed={typed} />
          </Lazy>
        ) : (
          <Groups currentId={currentId} />
        )}
      </section>
    </>
  );
}

function Groups({ currentId }: { currentId: string | undefined }): ReactNode {
  const { directory } = useSession();
  const { agent, conversations, settings, folder: choice } = useAgent();
  const { workdir, providers } = useStore(settings.view);
  const canChat = useScope("write");
  const panel = usePanelBesideChat();
  const { items, hasMore, problem } = useStore(conversations.listing);
  const activity = useStore(directory.activity);

  const hasProgram = providers?.some(({ acp }) => acp) && serves(agent, "ENGINES");

  return (
    <>
      <UnsentList />
      {hasProgram && <DeskSessions />}
      {!items?.length && (
        <p className="conversations-note">{items ? t("No conversations yet.") : problem || t("Loading…")}</p>
      )}
      {groupConversations(items ?? [], workdir, new Date()).map(({ heading, folder, items: group }) => (
        <div key={folder ?? heading}>
          <div className="group-head">
            <h2 className="truncate" title={folder}>
              {heading}
            </h2>
            {folder && canChat && (
              <a
                className="icon-button small"
                href={routeHash({ agentId: agent.id, panel })}
                aria-label={t("New chat in {heading}", { heading })}
                title={t("New chat in {heading}", { heading })}
                onClick={() => choice.enter(folder)}
              >
                <SquarePen />
              </a>
            )}
          </div>
          <ul aria-label={heading}>
            {group.map(({ id, title, isShared }) => (
              <li key={id}>
                <a
                  className="nav-item"
                  href={routeHash({ agentId: agent.id, conversationId: id, panel })}
                  aria-current={id === currentId ? "page" : undefined}
                >
                  <span className="truncate">{title || t("Untitled")}</span>
                  {isShared && <Link2 className="muted" role="img" aria-label={t("Shared")} />}
                  {activity.has(id) && <span className="dot working" role="img" aria-label={t("Running")} />}
                </a>
              </li>
            ))}
          </ul>
        </div>
      ))}
      {hasMore && (
        <button type="button" className="button quiet" onClick={() => conversations.loadMore()}>
          {t("Show more")}
        </button>
      )}
    </>
  );
}
