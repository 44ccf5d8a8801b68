import "./conversations.css";
import { CircleAlert } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent, useSession } from "../app/context";
import { routeHash } from "../app/route";
import { useStore } from "../state/useStore";
import { groupByAge } from "./groups";

export function ConversationList({ currentId }: { currentId: string | undefined }): ReactNode {
  const { directory, outbox } = useSession();
  const { agent, conversations } = useAgent();
  const { items, hasMore, problem } = useStore(conversations.listing);
  const activity = useStore(directory.activity);
  const refused = useStore(outbox.prompts).filter((prompt) => prompt.stage === "refused");

  return (
    <section className="conversations" aria-label="Conversations">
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
                  {refused.some((prompt) => prompt.conversationId === id) && (
                    <CircleAlert className="danger-text" role="img" aria-label="Has a message that was not delivered" />
                  )}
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
