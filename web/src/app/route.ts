export const PANELS = ["files", "git", "terminal", "previews"] as const;
export type Panel = (typeof PANELS)[number];

/** The pages that belong to no one agent. */
const PAGES = ["inbox", "device", "devices", "tokens", "machines"] as const;
export type PageName = (typeof PAGES)[number];

export function pageHash(page: PageName): string {
  return `#/${page}`;
}

/** What the address shows. It lives in the fragment, so that one build works at any sub-path. */
export interface Route {
  agentId: string;
  conversationId?: string;
  /** The first prompt of a conversation that has no id yet. */
  promptId?: string;
  /** The workspace panel that is open. */
  panel?: Panel;
  /** With a page, there is no agent in the address. */
  page?: PageName;
}

export function readRoute(hash: string): Route {
  const page = PAGES.find((name) => hash === pageHash(name));
  if (page) return { agentId: "", page };
  const [, agentId = "", kind, id = ""] = /^#\/agents\/([^/?]+)(?:\/(chat|new)\/([^/?]+))?/.exec(hash) ?? [];
  const panel = PANELS.find((name) => hash.endsWith(`?panel=${name}`));
  try {
    const route: Route = { agentId: decodeURIComponent(agentId) };
    if (kind === "chat") route.conversationId = decodeURIComponent(id);
    if (kind === "new") route.promptId = decodeURIComponent(id);
    if (panel) route.panel = panel;
    return route;
  } catch {
    return { agentId: "" };
  }
}

export function routeHash(route: Route): string {
  return route.panel ? `${chatHash(route)}?panel=${route.panel}` : chatHash(route);
}

function chatHash({ agentId, conversationId, promptId }: Route): string {
  const agent = `#/agents/${encodeURIComponent(agentId)}`;
  if (conversationId) return `${agent}/chat/${encodeURIComponent(conversationId)}`;
  return promptId ? `${agent}/new/${encodeURIComponent(promptId)}` : agent;
}
