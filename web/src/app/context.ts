import { type Context, createContext, use } from "react";
import type { Agent } from "../agents/directory";
import type { Conversations } from "../conversations/list";
import type { Settings } from "../engines/settings";
import type { FolderChoice } from "../folders/choice";
import type { Session } from "./session";

/** The agent on screen, and what the page keeps current about it. */
export interface OpenAgent {
  agent: Agent;
  conversations: Conversations;
  settings: Settings;
  folder: FolderChoice;
  /** Opens the dialog in which another folder is chosen. */
  chooseFolder(): void;
}

export const SessionContext = createContext<Session | undefined>(undefined);
export const AgentContext = createContext<OpenAgent | undefined>(undefined);

export function useProvided<T>(context: Context<T | undefined>): T {
  const value = use(context);
  if (value === undefined) throw new Error("component used outside its provider");
  return value;
}

export function useSession(): Session {
  return useProvided(SessionContext);
}

export function useAgent(): OpenAgent {
  return useProvided(AgentContext);
}
