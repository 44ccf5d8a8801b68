import "./inbox.css";
import { Check, CircleAlert, CircleStop, Inbox, Moon, ShieldQuestion, Unplug } from "lucide-react";
import { type ReactNode, useState } from "react";
import type { Agent } from "../agents/directory";
import { useSession } from "../app/context";
import { Page } from "../app/Layout";
import { routeHash } from "../app/route";
import type { InboxEntry } from "../gen/patchbay/v2/inbox_pb";
import { t } from "../i18n/t";
import { NotificationsHint } from "../pwa/NotificationsHint";
import { useStore } from "../state/useStore";
import { formatMoment } from "../ui/format";
import { Hero } from "../ui/Hero";
import { Pending } from "../ui/Pending";
import { Spinner } from "../ui/Spinner";
import { DormantFoot } from "./Dormant";
import { OpenCalls } from "./OpenCalls";
import { sortIntoSections } from "./sections";
import { useEntries, useSeeing } from "./useInbox";

/** Each is a subscription with a replay. The rest show as these are answered, or in their conversations. */
const MAX_SHOWN_IN_FULL = 10;

/** Every agent's runs that ask, work, wait or have just ended. */
export function InboxPage(): ReactNode {
  const { current } = useStore(useSession().inbox.view);
  const entries = useEntries();
  useSeeing(() => true);
  const { asking, working, dormant, finished } = sortIntoSections(entries ?? []);
  const empty = asking.length + working.length + dormant.length + finished.length === 0;
  return (
    <Page title={t("Inbox")}>
      <div className="inbox">
        {entries && !current && (
          <p className="notice" role="status">
            <Unplug /> <span>{t("This is how things stood when the connection was lost.")}</span>
          </p>
        )}
        {!entries && <Pending />}
        {entries && empty && (
          <Hero icon={Inbox} title={t("Nothing needs you")}>
            <p className="muted">
              {t("Runs on all your machines show here while they work, when they ask, and for a day after.")}
            </p>
          </Hero>
        )}
        <Section title={t("Needs your answer")} entries={asking}>
          {(entry, index) => index < MAX_SHOWN_IN_FULL && <OpenCalls entry={entry} />}
        </Section>
        <Section title={t("Working")} entries={working} />
        <Section title={t("Waiting for a machine")} entries={dormant}>
          {(entry) => <DormantFoot entry={entry} />}
        </Section>
        <Section title={t("Finished")} entries={finished} />
        <NotificationsHint />
      </div>
    </Page>
  );
}

interface SectionProps {
  title: string;
  entries: InboxEntry[];
  children?(entry: InboxEntry, index: number): ReactNode;
}

function Section({ title, entries, children }: SectionProps): ReactNode {
  if (entries.length === 0) return null;
  return (
    <section aria-label={title}>
      <h2>{title}</h2>
      <ul>
        {entries.map((entry, index) => (
          <li key={`${entry.agentId}/${entry.runId}`}>
            <Row entry={entry} />
            {children?.(entry, index)}
          </li>
        ))}
      </ul>
    </section>
  );
}

function Row({ entry }: { entry: InboxEntry }): ReactNode {
  const { agentId, conversationId, title, updatedAtMs, unseenNews } = entry;
  const agent = useStore(useSession().directory.agents)?.find(({ id }) => id === agentId);
  // Showing it makes it seen, but it should look new for as long as this page is open.
  const [fresh] = useState(unseenNews > 0);
  const [icon, standing] = describe(entry, agent);
  return (
    <a className={fresh ? "entry fresh" : "entry"} href={routeHash({ agentId, conversationId })}>
      {icon}
      <span className="truncate entry-title">{title || t("Untitled")}</span>
      <small>{formatMoment(new Date(Number(updatedAtMs)))}</small>
      <small className="entry-standing">
        {agent?.name} · {standing}
      </small>
    </a>
  );
}

function describe({ state, message, asks }: InboxEntry, agent: Agent | undefined): [ReactNode, string] {
  if (state === "completed") return [<Check key="" className="success-text" />, t("Finished")];
  if (state === "failed") return [<CircleAlert key="" className="danger-text" />, message || t("The run failed.")];
  if (state === "cancelled") return [<CircleStop key="" className="muted" />, t("Stopped")];
  if (state === "dormant") return [<Moon key="" className="muted" />, t("It runs when the machine is back.")];
  if (!agent?.online) return [<Unplug key="" className="muted" />, t("The machine is offline.")];
  if (asks.length > 0) return [<ShieldQuestion key="" />, t("Waiting for you")];
  return [<Spinner key="" />, { sending: t("Starting…"), cancelling: t("Stopping…") }[state] ?? t("Working…")];
}
