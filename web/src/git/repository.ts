import { isWithin, pathKey } from "../folders/paths";
import { t } from "../i18n/t";
import { Fetched } from "../state/fetched";
import { asObject, asObjects, asString, type JsonObject, parseJson } from "../state/json";
import { Store } from "../state/store";
import { ANY_CHANGE, type Watched } from "../workspace/watch";
import type { Workspace } from "../workspace/workspace";
import {
  type Branch,
  type Commit,
  type Diff,
  type GitState,
  readBranches,
  readCommit,
  readDiff,
  readState,
} from "./state";

/** An agent gives git 60 seconds. */
const GIT_TIMEOUT_MS = 70_000;
export const PAGE_COMMITS = 50;
export const MAX_COMMITS = 1000;

/** What a file is compared with: the index or the working tree with HEAD, or a commit with its parent. */
export type DiffSource = "staged" | "working_tree" | `commit:${string}`;

/** The repository that holds a workspace. */
export class Repository {
  readonly status: Watched<GitState> = this.watch("status", {}, readState);
  /** The next commit's message, as far as it is written. It outlives the page. */
  readonly message: Store<string>;

  constructor(private readonly workspace: Workspace) {
    const { storage, agentId, workdir } = workspace;
    const key = `commit:${agentId}\0${workdir}`;
    this.message = new Store(storage.get(key) ?? "");
    this.message.subscribe((text) => (text ? storage.set(key, text) : storage.remove(key)));
  }

  branches(): Watched<Branch[]> {
    return this.watch("branches", {}, readBranches);
  }

  /** Asks `limit` each time, so that the list stays on screen while it grows. */
  log(limit: () => number): Watched<Commit[]> {
    const read = async (): Promise<Commit[]> =>
      asObjects((await this.ask("log", { limit: limit() })).commits).map(readCommit);
    return { fetched: new Fetched(read), touchedBy: ({ git }) => git };
  }

  commit(sha: string): Watched<Commit> {
    return this.watch("commit_details", { commit: sha }, ({ commit }) => readCommit(asObject(commit)), false);
  }

  diff(source: DiffSource, path: string): Watched<Diff> {
    if (!source.startsWith("commit:")) return this.watch("diff", { mode: source, path }, readDiff);
    return this.watch("commit_diff", { commit: source.slice("commit:".length), path }, readDiff, false);
  }

  /** Runs a write action. Rejects with git's own words if it fails. */
  async run(action: string, args: JsonObject = {}): Promise<void> {
    try {
      const { ok, state, message, stderr, stdout } = await this.ask(action, args);
      if (asObject(state).status === "ready") this.status.fetched.replace(readState(asObject(state)));
      if (ok !== true)
        throw new Error([stderr, message, stdout].map(asString).find(Boolean)?.trim() ?? t("Git failed."));
    } finally {
      this.workspace.changes.emit(ANY_CHANGE);
    }
  }

  /** Git's paths start at the repository's root. Undefined for one that lies outside the workspace. */
  pathInWorkspace(repoRoot: string, path: string): string | undefined {
    const [root, workdir] = [pathKey(repoRoot), pathKey(this.workspace.workdir)];
    const below = isWithin(workdir, root) ? workdir.slice(root.length).replace(/^\//, "") : "";
    if (!below) return path;
    return isWithin(path.toLowerCase(), below.toLowerCase()) ? path.slice(below.length + 1) : undefined;
  }

  private watch<T>(action: string, args: JsonObject, read: (result: JsonObject) => T, mutable = true): Watched<T> {
    return {
      fetched: new Fetched(async () => read(await this.ask(action, args))),
      touchedBy: ({ git }) => mutable && git,
    };
  }

  private async ask(action: string, args: JsonObject): Promise<JsonObject> {
    const value = { action, workdir: this.workspace.workdir, argsJson: JSON.stringify(args) };
    const reply = await this.workspace.ask({ case: "gitRequest", value }, "gitResponse", GIT_TIMEOUT_MS);
    return asObject(parseJson(reply.resultJson));
  }
}
