/** What the address shows. It lives in the fragment, so that one build works at any sub-path. */
export interface Route {
  agentId: string;
  conversationId?: string;
  /** The first prompt of a conversation that has no id yet. */
  promptId?: string;
}

export function readRoute(hash: string): Route {
  const [, agentId = "", kind, id = ""] = /^#\/agents\/([^/]+)(?:\/(chat|new)\/([^/]+))?/.exec(hash) ?? [];
  try {
    const route: Route = { agentId: decodeURIComponent(agentId) };
    if (kind === "chat") route.conversationId = decodeURIComponent(id);
    if (kind === "new") route.promptId = decodeURIComponent(id);
    return route;
  } catch {
    return { agentId: "" };
  }
}

export function routeHash({ agentId, conversationId, promptId }: Route): string {
  const agent = `#/agents/${encodeURIComponent(agentId)}`;
  if (conversationId) return `${agent}/chat/${encodeURIComponent(conversationId)}`;
  return promptId ? `${agent}/new/${encodeURIComponent(promptId)}` : agent;
}
