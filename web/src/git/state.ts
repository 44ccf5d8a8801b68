import { asNumber, asObjects, asString, type JsonObject } from "../state/json";

/** A path that differs. A file that was changed again after staging is one of these twice. */
export interface ChangedFile {
  path: string;
  /** Empty unless it was renamed or copied. */
  oldPath: string;
  /** Git's status letter. */
  letter: string;
}

export interface GitState {
  status: "ready" | "not_repo" | "error";
  error: string;
  repoRoot: string;
  head: string;
  upstream: string;
  ahead: number;
  behind: number;
  conflicted: ChangedFile[];
  staged: ChangedFile[];
  unstaged: ChangedFile[];
}

export interface Branch {
  fullName: string;
  kind: string;
  current: boolean;
}

export interface Commit {
  sha: string;
  shortSha: string;
  subject: string;
  body: string;
  author: string;
  date: Date;
  /** Not pushed yet. */
  localOnly: boolean;
  files: ChangedFile[];
}

export interface Diff {
  patch: string;
  truncated: boolean;
  binary: boolean;
}

function readFile(entry: JsonObject, letter: unknown): ChangedFile {
  return { path: asString(entry.path), oldPath: asString(entry.oldPath), letter: asString(letter).slice(0, 1) };
}

export function readState(state: JsonObject): GitState {
  const entries = asObjects(state.entries);
  const settled = entries.filter((entry) => !entry.conflicted);
  return {
    status: state.status === "ready" || state.status === "not_repo" ? state.status : "error",
    error: asString(state.error),
    repoRoot: asString(state.repoRoot),
    head: asString(state.head),
    upstream: asString(state.upstream),
    ahead: asNumber(state.ahead),
    behind: asNumber(state.behind),
    conflicted: entries.filter((entry) => entry.conflicted).map((entry) => readFile(entry, "U")),
    staged: settled.filter((entry) => entry.staged).map((entry) => readFile(entry, entry.indexStatus)),
    unstaged: settled
      .filter((entry) => entry.untracked || entry.worktreeStatus !== ".")
      .map((entry) => readFile(entry, entry.untracked ? "?" : entry.worktreeStatus)),
  };
}

/** A remote branch is left out if a local one has its name, since switching to it would lead there. */
export function readBranches(result: JsonObject): Branch[] {
  const branches = asObjects(result.branches);
  const local = new Set(branches.filter(({ kind }) => kind === "local").map(({ name }) => name));
  return branches
    .filter(({ kind, name }) => kind === "local" || !local.has(name))
    .map(({ fullName, kind, current }) => ({ fullName: asString(fullName), kind: asString(kind), current: !!current }));
}

export function readCommit(commit: JsonObject): Commit {
  return {
    sha: asString(commit.sha),
    shortSha: asString(commit.shortSha),
    subject: asString(commit.subject),
    body: asString(commit.body).trim(),
    author: asString(commit.authorName),
    date: new Date(asString(commit.authorDate)),
    localOnly: commit.localOnly === true,
    files: asObjects(commit.files).map((file) => readFile(file, file.status)),
  };
}

export function readDiff({ patch, truncated, binaryFiles }: JsonObject): Diff {
  const binary = Array.isArray(binaryFiles) && binaryFiles.length > 0;
  return { patch: asString(patch), truncated: truncated === true, binary };
}
