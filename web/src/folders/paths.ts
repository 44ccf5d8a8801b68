// Paths on the agent's machine, which may run Windows whatever the browser runs on.

const WINDOWS_PATH = /^([a-z]:|\\\\)/i;

function separators(path: string): RegExp {
  return WINDOWS_PATH.test(path) ? /[\\/]/ : /\//;
}

/** The form in which an agent compares absolute paths. */
export function pathKey(path: string): string {
  let key = path.trim();
  if (WINDOWS_PATH.test(key)) {
    key = key
      .replace(/^\\\\\?\\/, "")
      .replaceAll("\\", "/")
      .toLowerCase();
  }
  return key.replace(/(.)\/+$/, "$1");
}

export function baseName(path: string): string {
  return path.split(separators(path)).findLast(Boolean) ?? path;
}

/** The folder that holds an absolute path; a root is its own parent. */
export function parentFolder(path: string): string {
  const parent = path.slice(0, path.lastIndexOf(baseName(path)));
  return parent.replace(/([^:])[\\/]$/, "$1") || path;
}

/** The folder part of a relative path; empty at the top. */
export function dirName(path: string): string {
  return path.slice(0, Math.max(0, path.replace(/\/$/, "").lastIndexOf("/")));
}

export function joinPath(folder: string, name: string): string {
  return folder ? `${folder}/${name}` : name;
}

/** Whether a path is the folder or lies beneath it. Every path lies beneath the empty one. */
export function isWithin(path: string, folder: string): boolean {
  return folder === "" || path === folder || path.startsWith(folder.endsWith("/") ? folder : `${folder}/`);
}
