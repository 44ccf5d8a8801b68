import type { Link } from "../link/link";
import { askAgent } from "../link/requests";
import { isWithin, parentFolder, pathKey } from "./paths";

export interface FolderListing {
  folders: string[];
  truncated: boolean;
}

export interface Places {
  /** Where browsing may start. */
  roots: string[];
  /** Folders that have conversations, latest first. */
  recent: string[];
}

export async function listPlaces(link: Link, agentId: string): Promise<Places> {
  const [{ roots }, { workdirs }] = await Promise.all([
    askAgent(link, agentId, { case: "fsRoots", value: {} }, "fsRootsResp"),
    askAgent(link, agentId, { case: "historyWorkdirs", value: {} }, "historyWorkdirsResp"),
  ]);
  return { roots: roots.map(({ path }) => path), recent: workdirs.map(({ path }) => path) };
}

export async function listFolders(link: Link, agentId: string, path: string): Promise<FolderListing> {
  const { entries, truncated } = await askAgent(
    link,
    agentId,
    { case: "fsListDirs", value: { path } },
    "fsListDirsResp",
  );
  return { folders: entries.map((entry) => entry.path), truncated };
}

export async function createFolder(link: Link, agentId: string, parent: string, name: string): Promise<string> {
  const request = { case: "fsCreateProjectFolder", value: { parent, name } } as const;
  return (await askAgent(link, agentId, request, "fsCreateProjectFolderResp")).path;
}

/** The parent of a folder, unless that lies outside every root. */
export function stepUp(path: string, roots: string[]): string | undefined {
  const parent = parentFolder(path);
  return parent !== path && roots.some((root) => isWithin(pathKey(parent), pathKey(root))) ? parent : undefined;
}
