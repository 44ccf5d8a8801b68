import { Eye } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent } from "../app/context";
import { Page } from "../app/Layout";
import { t } from "../i18n/t";
import { useStore } from "../state/useStore";
import { Hero } from "../ui/Hero";
import { ConversationPage } from "./ConversationPage";

/** The first page of a token that cannot chat. It follows the agent's work, since nobody touches a wall display. */
export function LatestPage(): ReactNode {
  const { agent, conversations } = useAgent();
  const { items = [] } = useStore(conversations.listing);
  const [latest] = items.toSorted((a, b) => Number(b.updatedAt - a.updatedAt));
  if (latest) return <ConversationPage key={latest.id} conversationId={latest.id} />;
  return (
    <Page title={t("Latest conversation")}>
      <Hero
        icon={Eye}
        title={agent.online ? t("Watching {name}", { name: agent.name }) : t("{name} is offline", { name: agent.name })}
      >
        <p className="muted">{t("Its latest conversation shows here as it happens.")}</p>
      </Hero>
    </Page>
  );
}
