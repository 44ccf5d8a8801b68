import "./shell.css";
import { Eye, LogOut, Settings2, SquarePen } from "lucide-react";
import { lazy, type ReactNode, useEffect, useMemo, useState } from "react";
import { AgentPicker } from "../agents/AgentPicker";
import { type Agent, pickAgent } from "../agents/directory";
import { NoAgent } from "../agents/NoAgent";
import { ConversationPage } from "../chat/ConversationPage";
import { LatestPage } from "../chat/LatestPage";
import { NewChatPage } from "../chat/NewChatPage";
import { ConversationList } from "../conversations/ConversationList";
import { Conversations } from "../conversations/list";
import { Settings } from "../engines/settings";
import { FolderChoice } from "../folders/choice";
import { FolderButton, FolderDialog } from "../folders/FolderButton";
import { t } from "../i18n/t";
import { InboxLink } from "../inbox/InboxLink";
import { StrandedList } from "../outbox/UnsentList";
import { PaletteButton, PaletteSlot } from "../palette/PaletteSlot";
import { Needs, useScope } from "../signin/Needs";
import { stopAll } from "../state/store";
import { Lazy } from "../ui/Lazy";
import { WorkspaceSlot } from "../workspace/WorkspaceSlot";
import { AgentContext, useSession } from "./context";
import { AccessLink, GatewayPage } from "./GatewayPage";
import { Layout, Page } from "./Layout";
import { redirect, usePanelBesideChat, useRoute } from "./navigation";
import { type Route, routeHash } from "./route";

const SettingsDialog = lazy(async () => ({ default: (await import("../settings/SettingsDialog")).SettingsDialog }));

const AGENT_KEY = "agent";

interface ShellProps {
  agents: Agent[];
  onSignOut(): void;
}

/** Opens the agent that the address names, or else the best one there is. */
export function Shell({ agents, onSignOut }: ShellProps): ReactNode {
  const { storage } = useSession();
  const route = useRoute();
  const agent =
    agents.find(({ id }) => id === (route.page ? storage.get(AGENT_KEY) : route.agentId)) ??
    pickAgent(agents, storage.get(AGENT_KEY));
  const agentId = agent?.id;

  useEffect(() => {
    if (!agentId) return;
    storage.set(AGENT_KEY, agentId);
    if (agentId !== route.agentId && !route.page) redirect({ agentId });
  }, [agentId, route.agentId, route.page, storage]);

  if (!agent) {
    return (
      <Layout
        sidebar={
          <>
            <StrandedList agents={agents} />
            <div className="sidebar-foot">
              {route.page && (
                <a className="nav-item" href="#/">
                  {t("Connect an agent")}
                </a>
              )}
              <AccessLink />
              <PaletteButton />
              <SignOut onClick={onSignOut} />
            </div>
          </>
        }
      >
        {route.page ? (
          <GatewayPage page={route.page} />
        ) : (
          <Page title={t("Welcome")}>
            <NoAgent />
          </Page>
        )}
        <PaletteSlot signOut={onSignOut} />
      </Layout>
    );
  }
  const shown = agent.id === route.agentId ? route : { agentId: agent.id, page: route.page };
  return <AgentShell key={agent.id} agent={agent} agents={agents} route={shown} onSignOut={onSignOut} />;
}

function SignOut({ onClick }: { onClick(): void }): ReactNode {
  return (
    <button type="button" className="nav-item" onClick={onClick}>
      <LogOut /> {t("Sign out")}
    </button>
  );
}

interface AgentShellProps {
  agent: Agent;
  agents: Agent[];
  route: Route;
  onSignOut(): void;
}

function AgentShell({ agent, agents, route, onSignOut }: AgentShellProps): ReactNode {
  const { link, storage } = useSession();
  const [conversations] = useState(() => new Conversations(link, agent.id));
  const [settings] = useState(() => new Settings(link, agent.id));
  const [inSettings, setInSettings] = useState(false);
  const [folder] = useState(() => new FolderChoice(storage, agent.id));
  const [choosingFolder, setChoosingFolder] = useState(false);
  const canChat = useScope("write");
  const panel = usePanelBesideChat();
  const open = useMemo(
    () => ({ agent, conversations, settings, folder, chooseFolder: () => setChoosingFolder(true) }),
    [agent, conversations, settings, folder],
  );
  useEffect(() => stopAll(conversations.start(), settings.start()), [conversations, settings]);

  const sidebar = (
    <>
      <InboxLink />
      <AgentPicker agents={agents} selected={agent} />
      {canChat && <FolderButton className="nav-item" />}
      <a className="nav-item new-chat" href={routeHash({ agentId: agent.id, panel })}>
        {canChat ? <SquarePen /> : <Eye />} {canChat ? t("New chat") : t("Follow the latest")}
      </a>
      <ConversationList currentId={route.conversationId} />
      <StrandedList agents={agents} />
      <div className="sidebar-foot">
        <Needs scope="admin">
          <button type="button" className="nav-item" onClick={() => setInSettings(true)}>
            <Settings2 /> {t("Agent settings")}
          </button>
        </Needs>
        <AccessLink />
        <PaletteButton />
        <SignOut onClick={onSignOut} />
      </div>
    </>
  );
  return (
    <AgentContext value={open}>
      <Layout sidebar={sidebar}>
        {route.page ? (
          <GatewayPage page={route.page} />
        ) : route.conversationId ? (
          <ConversationPage key={route.conversationId} conversationId={route.conversationId} />
        ) : canChat ? (
          <NewChatPage promptId={route.promptId} />
        ) : (
          <LatestPage />
        )}
        <WorkspaceSlot panel={route.panel} />
      </Layout>
      <PaletteSlot openSettings={() => setInSettings(true)} signOut={onSignOut} />
      {choosingFolder && <FolderDialog onClose={() => setChoosingFolder(false)} />}
      {inSettings && (
        <Lazy overlay>
          <SettingsDialog onClose={() => setInSettings(false)} />
        </Lazy>
      )}
    </AgentContext>
  );
}
