import type { Link } from "../link/link";
import { askAgent } from "../link/requests";
import { asObject, asObjects, asString, type JsonObject, parseJson } from "../state/json";

export interface Skill {
  name: string;
  description: string;
  file: string;
  /** Why the agent cannot use it. */
  problem: string;
}

export interface Skills {
  folder: string;
  skills: Skill[];
}

export async function manageSkills(link: Link, agentId: string, payload: JsonObject): Promise<JsonObject> {
  const request = { case: "skillManage", value: { payloadJson: JSON.stringify(payload) } } as const;
  return asObject(parseJson((await askAgent(link, agentId, request, "skillManageResp")).resultJson));
}

export async function listSkills(link: Link, agentId: string): Promise<Skills> {
  const result = await manageSkills(link, agentId, { action: "list" });
  const skills = asObjects(result.skills).map((skill) => ({
    name: asString(skill.name),
    description: asString(skill.description),
    file: asString(skill.skillFile),
    problem: asString(skill.problem),
  }));
  return { folder: asString(result.rootDir), skills };
}

/** The names that are switched on by the settings' `skills`. All are, until a client has chosen. */
export function skillsInUse(choice: unknown, skills: Skill[]): string[] {
  const { enabled, selected } = asObject(choice);
  const names = enabled === false ? [] : skills.map(({ name }) => name);
  return Array.isArray(selected) ? names.filter((name) => selected.includes(name)) : names;
}
