import { dirName, isWithin, joinPath } from "../folders/paths";
import { t } from "../i18n/t";
import { Fetched } from "../state/fetched";
import type { Change, Watched } from "../workspace/watch";
import type { Workspace } from "../workspace/workspace";
import type { Entry } from "./entry";
import { type Matches, searchFiles } from "./search";

const PAGE_ENTRIES = 500;
const MAX_MATCHES = 100;

const byName = new Intl.Collator(undefined, { numeric: true });

export function touchesFile({ fs, paths }: Change, file: string): boolean {
  return fs && (!paths || paths.some((path) => isWithin(file, path)));
}

/** A path deep inside counts too: it may be the only word of a new folder on the way to it. */
export function touchesFolder({ fs, paths }: Change, folder: string): boolean {
  return fs && (!paths || paths.some((path) => isWithin(folder, path) || isWithin(path, folder)));
}

/** The children of a folder, folders first. */
export class FolderEntries implements Watched<Matches> {
  readonly fetched = new Fetched(() => this.list());

  private pages = 1;

  constructor(
    private readonly workspace: Workspace,
    private readonly path: string,
    private readonly showIgnored: boolean,
  ) {}

  touchedBy(change: Change): boolean {
    return touchesFolder(change, this.path);
  }

  loadMore(): void {
    this.pages++;
    this.fetched.invalidate();
  }

  private async list(): Promise<Matches> {
    const found = new Map<string, Entry>();
    // Absent, this flag shows dotfiles but not what git ignores.
    const scope = { workdir: this.workspace.workdir, path: this.path, showHidden: this.showIgnored || undefined };
    let truncated = true;
    for (let page = 0; page < this.pages && truncated; page++) {
      const value = { ...scope, depth: 1, offset: page * PAGE_ENTRIES, maxResults: PAGE_ENTRIES };
      const reply = await this.workspace.ask({ case: "fsList", value }, "fsListResp");
      for (const entry of reply.entries) found.set(entry.path, entry);
      truncated = reply.hasMore;
    }
    const entries = [...found.values()].sort(
      (a, b) => Number(b.kind === "dir") - Number(a.kind === "dir") || byName.compare(a.path, b.path),
    );
    return { entries, truncated };
  }
}

export function watchSearch(
  { link, agentId, workdir }: Workspace,
  query: string,
  showIgnored: boolean,
): Watched<Matches> {
  const search = { workdir, query, maxResults: MAX_MATCHES, showHidden: showIgnored || undefined };
  return { fetched: new Fetched(() => searchFiles(link, agentId, search)), touchedBy: ({ fs }) => fs };
}

export function isImage(path: string): boolean {
  return /\.(png|jpe?g|gif|webp|avif|bmp|ico|svg)$/i.test(path);
}

export function watchImage(workspace: Workspace, path: string): Watched<{ url: string; sizeBytes: number }> {
  const fetched = new Fetched(async () => {
    const request = { case: "fsReadWorkspaceImage", value: { workdir: workspace.workdir, path } } as const;
    const { mimeType, data, sizeBytes } = await workspace.ask(request, "fsReadWorkspaceImageResp");
    return { url: `data:${mimeType};base64,${data}`, sizeBytes: Number(sizeBytes) };
  });
  return { fetched, touchedBy: (change) => touchesFile(change, path) };
}

/** The watch would tell too, but it is slower, and blind to ignored folders. */
export function announce(workspace: Workspace, ...paths: string[]): void {
  workspace.changes.emit({ fs: true, git: true, paths });
}

export async function createFile(workspace: Workspace, path: string): Promise<void> {
  const value = { workdir: workspace.workdir, path, content: "", mode: "rewrite" };
  try {
    await workspace.ask({ case: "fsWriteText", value }, "fsWriteTextResp");
  } catch (error) {
    throw String(error).includes("requires a full-file Read first")
      ? new Error(t("{path} already exists.", { path }))
      : error;
  }
  announce(workspace, path);
}

export async function createFolder(workspace: Workspace, path: string): Promise<void> {
  await workspace.ask({ case: "fsCreateDir", value: { workdir: workspace.workdir, path } }, "fsCreateDirResp");
  announce(workspace, path);
}

/** Resolves to the new path. */
export async function rename(workspace: Workspace, fromPath: string, name: string): Promise<string> {
  const value = { workdir: workspace.workdir, fromPath, toPath: joinPath(dirName(fromPath), name) };
  const { path } = await workspace.ask({ case: "fsRename", value }, "fsRenameResp");
  announce(workspace, fromPath, path);
  return path;
}

export async function remove(workspace: Workspace, path: string): Promise<void> {
  await workspace.ask({ case: "fsDelete", value: { workdir: workspace.workdir, path } }, "fsDeleteResp");
  announce(workspace, path);
}
