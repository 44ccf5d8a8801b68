import "./conversations.css";
import { SquarePen } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent, useSession } from "../app/context";
import { usePanelBesideChat } from "../app/navigation";
import { routeHash } from "../app/route";
import { UnsentList } from "../outbox/UnsentList";
import { useScope } from "../signin/Needs";
import { useStore } from "../state/useStore";
import { groupConversations } from "./groups";

export function ConversationList({ currentId }: { currentId: string | undefined }): ReactNode {
  const { directory } = useSession();
  const { agent, conversations, settings, folder: choice } = useAgent();
  const { workdir } = useStore(settings.view);
  const canChat = useScope("write");
  const panel = usePanelBesideChat();
  const { items, hasMore, problem } = useStore(conversations.listing);
  const activity = useStore(directory.activity);

  return (
    <section className="conversations" aria-label="Conversations">
      <UnsentList />
      {!items?.length && (
        <p className="conversations-note">{items ? "No conversations yet." : problem || "Loading…"}</p>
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
                aria-label={`New chat in ${heading}`}
                title={`New chat in ${heading}`}
                onClick={() => choice.enter(folder)}
              >
                <SquarePen />
              </a>
            )}
          </div>
          <ul aria-label={heading}>
            {group.map(({ id, title }) => (
              <li key={id}>
                <a
                  className="nav-item"
                  href={routeHash({ agentId: agent.id, conversationId: id, panel })}
                  aria-current={id === currentId ? "page" : undefined}
                >
                  <span className="truncate">{title || "Untitled"}</span>
                  {activity.has(id) && <span className="dot working" role="img" aria-label="Running" />}
                </a>
              </li>
            ))}
          </ul>
        </div>
      ))}
      {hasMore && (
        <button type="button" className="button quiet" onClick={() => conversations.loadMore()}>
          Show more
        </button>
      )}
    </section>
  );
}
