import "./link.css";
import { Inbox } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { useRoute } from "../app/navigation";
import { pageHash } from "../app/route";
import { t } from "../i18n/t";
import { wanting } from "./sections";
import { useEntries } from "./useInbox";

const APP_NAME = document.title;

/** The sidebar's way to the inbox. It also keeps the count in the tab's title and on the app's icon. */
export function InboxLink(): ReactNode {
  const count = wanting(useEntries() ?? []).length;
  const open = useRoute().page === "inbox";
  useEffect(() => {
    const show = (shown: number): void => {
      document.title = shown > 0 ? `(${shown}) ${APP_NAME}` : APP_NAME;
      navigator.setAppBadge?.(shown).catch(() => undefined);
    };
    show(count);
    return () => show(0);
  }, [count]);
  return (
    <a className="nav-item" href={pageHash("inbox")} aria-current={open ? "page" : undefined}>
      <Inbox /> {t("Inbox")} {count > 0 && <span className="inbox-count">{count}</span>}
    </a>
  );
}

/** Shows in a page's head, where the sidebar is folded away, that another run wants a look. */
export function InboxHint(): ReactNode {
  const { agentId, conversationId, page } = useRoute();
  const count = wanting(useEntries() ?? []).filter(
    (entry) => entry.agentId !== agentId || entry.conversationId !== conversationId,
  ).length;
  if (count === 0 || page === "inbox") return null;
  return (
    <a
      className="icon-button inbox-hint"
      href={pageHash("inbox")}
      aria-label={t("Inbox: {count} to look at", { count })}
    >
      <Inbox /> <span className="inbox-count">{count}</span>
    </a>
  );
}
