import { type ReactNode, useMemo } from "react";
import { useAgent, useSession } from "../app/context";
import { usePanelBesideChat } from "../app/navigation";
import { routeHash } from "../app/route";
import { t } from "../i18n/t";
import { askAgent } from "../link/requests";
import { Fetched } from "../state/fetched";
import { useFetched } from "../state/useFetched";
import { useSettled } from "../state/useSettled";
import { Pending } from "../ui/Pending";
import { sought } from "./sought";

export function SearchResults({ typed }: { typed: string }): ReactNode {
  const { link } = useSession();
  const agentId = useAgent().agent.id;
  const panel = usePanelBesideChat();
  const query = useSettled(typed);
  const search = useMemo(
    () => new Fetched(() => askAgent(link, agentId, { case: "historySearch", value: { query } }, "historySearchResp")),
    [link, agentId, query],
  );
  const { value, problem } = useFetched(search);
  if (!value) return <Pending problem={problem} />;
  return (
    <>
      <ul aria-label={t("Search results")}>
        {value.hits.map(({ conversation, snippet }) => (
          <li key={conversation?.id}>
            <a
              className="nav-item with-detail"
              href={routeHash({ agentId, conversationId: conversation?.id, panel })}
              onClick={() =>
                sought.set(conversation && snippet ? { conversationId: conversation.id, snippet } : undefined)
              }
            >
              <span className="truncate">{conversation?.title || t("Untitled")}</span>
              {snippet && <small>{marked(snippet, query)}</small>}
            </a>
          </li>
        ))}
      </ul>
      <p className="conversations-note" role="status">
        {value.hits.length === 0 && t("No conversation has those words.")}
        {value.truncated && t("These are the latest matches. Add a word to find older ones.")}
      </p>
    </>
  );
}

function marked(text: string, query: string): ReactNode {
  const words = query.match(/[\p{L}\p{N}]+/gu) ?? [];
  const pieces = text.split(new RegExp(`(${words.join("|")})`, "iu"));
  // biome-ignore lint/suspicious/noArrayIndexKey: the pieces are replaced as a whole
  return pieces.map((piece, index) => (index % 2 ? <mark key={index}>{piece}</mark> : piece));
}
