import {
  Folder,
  Inbox,
  Languages,
  LogOut,
  MessageSquare,
  PanelRight,
  Server,
  Settings2,
  Smartphone,
  Square,
  SquarePen,
} from "lucide-react";
import { use, useSyncExternalStore } from "react";
import { AgentContext, useSession } from "../app/context";
import { navigate, usePanelBesideChat, useRoute } from "../app/navigation";
import { type PageName, type Panel, pageHash } from "../app/route";
import { stoppable } from "../chat/stoppable";
import { chooseLanguage, LANGUAGES, type Language, language } from "../i18n/language";
import { t } from "../i18n/t";
import { useScope } from "../signin/Needs";
import { useStore } from "../state/useStore";
import { usePanels } from "../workspace/panels";
import type { Command } from "./commands";

export interface ShellActions {
  openSettings?(): void;
  signOut(): void;
}

const PANEL_NAMES: Record<Panel, string> = {
  files: t("Files"),
  git: "Git",
  terminal: t("Terminal"),
  previews: t("Previews"),
};
const ADMIN_PAGES: [PageName, string][] = [
  ["devices", t("Devices")],
  ["tokens", t("Tokens")],
  ["machines", t("Agents")],
];

/** All that the palette can do, as far as the token's scopes allow. */
export function useCommands({ openSettings, signOut }: ShellActions): Command[] {
  const admin = useScope("admin");
  const { actions, conversations } = useAgentCommands();
  const agents = useStore(useSession().directory.agents) ?? [];
  const access = ([page, label]: [PageName, string]): Command => ({
    id: page,
    label,
    kind: t("Devices and access"),
    icon: Smartphone,
    run: () => location.assign(pageHash(page)),
  });
  return [
    ...actions,
    { id: "inbox", label: t("Inbox"), icon: Inbox, run: () => location.assign(pageHash("inbox")) },
    ...(admin && openSettings
      ? [{ id: "settings", label: t("Agent settings"), icon: Settings2, run: openSettings }]
      : []),
    access(["device", t("This device")]),
    ...(admin ? ADMIN_PAGES.map(access) : []),
    ...agents.map(({ id, name }) => ({
      id: `agent:${id}`,
      label: name,
      kind: t("Agent"),
      icon: Server,
      run: () => navigate({ agentId: id }),
    })),
    ...(Object.keys(LANGUAGES) as Language[])
      .filter((other) => other !== language)
      .map((other) => ({
        id: other,
        label: LANGUAGES[other],
        kind: t("Language"),
        icon: Languages,
        run: () => chooseLanguage(other),
      })),
    ...conversations,
    { id: "sign-out", label: t("Sign out"), icon: LogOut, run: signOut },
  ];
}

/** The commands of the agent on screen, if there is one. */
function useAgentCommands(): { actions: Command[]; conversations: Command[] } {
  const open = use(AgentContext);
  const listing = open?.conversations.listing;
  const items = useSyncExternalStore(
    (notify) => listing?.subscribe(notify) ?? (() => {}),
    () => listing?.value.items,
  );
  const route = useRoute();
  const beside = usePanelBesideChat();
  const panels = usePanels();
  const canChat = useScope("write");
  const stop = useStore(stoppable);
  if (!open) return { actions: [], conversations: [] };

  const agentId = open.agent.id;
  const show = (panel: Panel | undefined) => (): void => navigate({ ...route, agentId, panel });
  const actions: (Command | false | undefined)[] = [
    canChat && { id: "new", label: t("New chat"), icon: SquarePen, run: () => navigate({ agentId, panel: beside }) },
    stop && { id: "stop", label: t("Stop the run"), icon: Square, run: stop },
    canChat && { id: "folder", label: t("Choose a folder"), icon: Folder, run: open.chooseFolder },
    ...panels.map((panel) => ({
      id: panel,
      label: PANEL_NAMES[panel],
      kind: t("Workspace"),
      icon: PanelRight,
      run: show(panel),
    })),
    route.panel && { id: "close", label: t("Close the workspace"), icon: PanelRight, run: show(undefined) },
  ];
  const conversations = (items ?? []).map(({ id, title }) => ({
    id: `conversation:${id}`,
    label: title || t("Untitled"),
    kind: t("Conversation"),
    icon: MessageSquare,
    run: () => navigate({ agentId, conversationId: id, panel: beside }),
  }));
  return { actions: actions.filter((action): action is Command => Boolean(action)), conversations };
}
