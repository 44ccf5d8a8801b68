import type { Link } from "../link/link";
import { askAgent } from "../link/requests";
import { asObject, asObjects, asString, type JsonObject, parseJson } from "../state/json";

export interface Memory {
  slug: string;
  scope: string;
  /** The folder of a memory whose scope is "project". */
  workdir: string;
  memoryType: string;
  description: string;
  /** An agent may leave it out of a list. */
  body: string;
}

export async function manageMemory(link: Link, agentId: string, verb: string, args: object): Promise<JsonObject> {
  const value = { command: `memory_${verb}`, argsJson: JSON.stringify(args) };
  const reply = await askAgent(link, agentId, { case: "memoryManage", value }, "memoryManageResp");
  return asObject(parseJson(reply.resultJson));
}

export function readMemory(entry: JsonObject): Memory {
  return {
    slug: asString(entry.slug),
    scope: asString(entry.scope) || "global",
    workdir: asString(entry.workdir),
    memoryType: asString(entry.memoryType) || "user",
    description: asString(entry.description),
    body: asString(entry.body),
  };
}

export async function listMemories(link: Link, agentId: string): Promise<Memory[]> {
  return asObjects((await manageMemory(link, agentId, "list", {})).entries).map(readMemory);
}
