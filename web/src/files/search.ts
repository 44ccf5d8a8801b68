import type { Link } from "../link/link";
import { askAgent } from "../link/requests";
import type { Entry } from "./entry";

export interface Matches {
  entries: Entry[];
  truncated: boolean;
}

/** Files and folders whose path contains the query, best first. */
export async function searchFiles(
  link: Link,
  agentId: string,
  search: { workdir: string; query: string; maxResults: number; showHidden?: boolean },
): Promise<Matches> {
  const reply = await askAgent(link, agentId, { case: "fileMentionList", value: search }, "fileMentionListResp");
  return { entries: reply.entries, truncated: reply.truncated };
}
