import "./conversations.css";
import type { ReactNode } from "react";
import { useAgent, useSession } from "../app/context";
import { routeHash } from "../app/route";
import { UnsentList } from "../outbox/UnsentList";
import { useStore } from "../state/useStore";
import { groupByAge } from "./groups";

export function ConversationList({ currentId }: { currentId: string | undefined }): ReactNode {
  const { directory } = useSession();
  const { agent, conversations } = useAgent();
  const { items, hasMore, problem } = useStore(conversations.listing);
  const activity = useStore(directory.activity);

  return (
    <section className="conversations" aria-label="Conversations">
      <UnsentList />
      {!items?.length && (
        <p className="conversations-note">{items ? "No conversations yet." : problem || "Loading…"}</p>
      )}
      {groupByAge(items ?? [], new Date()).map(([heading, group]) => (
        <div key={heading}>
          <h2>{heading}</h2>
          <ul>
            {group.map(({ id, title }) => (
              <li key={id}>
                <a
                  className="nav-item"
                  href={routeHash({ agentId: agent.id, conversationId: id })}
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
