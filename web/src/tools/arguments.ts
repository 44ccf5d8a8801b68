import { asString, type JsonObject } from "../state/json";

/** A call's arguments, split into those that have a view of their own and the rest. Nothing is left out. */
export interface CallView {
  command?: string;
  path?: string;
  change?: { before: string; after: string };
  /** A diff that the agent has made itself, as for a change to several files. */
  patch?: string;
  /** The other arguments as JSON; empty if there are none. */
  rest: string;
}

const HEADLINE_ARGUMENTS = ["command", "path", "file_path", "pattern", "query", "url", "title", "description"];
const MAX_HEADLINE_LENGTH = 200;

export function viewCall(args: JsonObject): CallView {
  // Arguments that begin with "__" are the protocol's own markers.
  const rest = new Map(Object.entries(args).filter(([name]) => !name.startsWith("__")));
  const take = (name: string): string | undefined => {
    const value = rest.get(name);
    if (typeof value !== "string") return undefined;
    rest.delete(name);
    return value;
  };
  const command = take("command");
  const path = take("path") ?? take("file_path");
  const after = path === undefined ? undefined : (take("new_string") ?? take("content"));
  const change = after === undefined ? undefined : { before: take("old_string") ?? "", after };
  const patch = take("diff");
  return { command, path, change, patch, rest: rest.size > 0 ? JSON.stringify(Object.fromEntries(rest), null, 2) : "" };
}

/** The one argument that says most about a call. */
export function headline(args: JsonObject): string {
  const found = HEADLINE_ARGUMENTS.map((name) => asString(args[name])).find(Boolean) ?? "";
  return revealHidden(found.slice(0, MAX_HEADLINE_LENGTH));
}

/** Spells out control and text-direction characters, with which a command could look like another. */
export function revealHidden(text: string): string {
  return text.replace(
    /(?![\t\n]|\r\n|\r$)[\p{Cc}\p{Bidi_Control}]/gu,
    (character) => `\\u{${character.charCodeAt(0).toString(16)}}`,
  );
}
