import type { Api } from "../link/api";
import type { Scope } from "../link/scopes";
import { randomId } from "../state/id";
import { asObjects, asString, type JsonObject } from "../state/json";

/** A scoped token. A device's is one that a pairing code became. */
export interface Token {
  id: string;
  name: string;
  scopes: string[];
  /** Empty if it reaches all. */
  agents: string[];
  createdAt: Date;
  expiresAt?: Date;
  device: boolean;
  /** It is the one that this page uses. */
  current: boolean;
}

/** What a new token or device may do. */
export interface Terms {
  scopes: Scope[];
  /** Empty for all. */
  agentId: string;
  /** 0 for never. */
  expiresInDays: number;
}

export interface RegisteredAgent {
  id: string;
  name: string;
  hasToken: boolean;
  version: string;
}

export const MAX_NAME_LENGTH = 64;
const DAY_MS = 86_400_000;

const texts = (value: unknown): string[] => (Array.isArray(value) ? value.map(asString) : []);

export async function listTokens(api: Api): Promise<Token[]> {
  return asObjects((await api("GET", "tokens")).tokens).map((token) => ({
    id: asString(token.id),
    name: asString(token.name),
    scopes: texts(token.scopes),
    agents: texts(token.agents),
    createdAt: new Date(asString(token.created_at)),
    expiresAt: token.expires_at ? new Date(asString(token.expires_at)) : undefined,
    device: token.device === true,
    current: token.current === true,
  }));
}

export function termsBody({ scopes, agentId, expiresInDays }: Terms): JsonObject {
  return {
    scopes,
    agents: agentId ? [agentId] : undefined,
    expires_at: expiresInDays ? new Date(Date.now() + expiresInDays * DAY_MS) : undefined,
  };
}

export async function listAgents(api: Api): Promise<RegisteredAgent[]> {
  const agents: JsonObject[] = [];
  for (let page = 1, more = true; more; page++) {
    const reply = await api("GET", `agents?page=${page}&page_size=200`);
    agents.push(...asObjects(reply.agents));
    more = reply.has_more === true;
  }
  return agents.map((agent) => ({
    id: asString(agent.agent_id),
    name: asString(agent.name),
    hasToken: agent.has_token === true,
    version: asString(agent.agent_version),
  }));
}

/** The gateway wants a version 4 UUID. */
export function newAgentId(): string {
  return `agent-${randomId().replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-8$4-")}`;
}

export function agentCommand(gateway: string, agentId: string, token: string): string {
  const word = (text: string): string => (/^[\w:/.-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);
  return `PATCHBAY_TOKEN=${word(token)} patchbay agent --gateway ${word(gateway)} --agent-id ${word(agentId)}`;
}

/** The gateway's address without a trailing slash, from what a user typed; undefined if that is no address. */
export function readAddress(typed: string): string | undefined {
  const text = typed.trim();
  try {
    const { protocol, origin, pathname } = new URL(text.includes("://") ? text : `http://${text}`);
    return /^https?:$/.test(protocol) ? origin + pathname.replace(/\/+$/, "") : undefined;
  } catch {
    return undefined;
  }
}

export function isLoopback(address: string): boolean {
  return /^(localhost|.*\.localhost|127\.[\d.]+|\[::1\])$/.test(new URL(address).hostname);
}
