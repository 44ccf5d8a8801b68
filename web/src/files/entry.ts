/** A file or a folder, by its path within the workspace. */
export interface Entry {
  path: string;
  /** "dir" or "file". */
  kind: string;
  hidden: boolean;
}
