import { createContext, use } from "react";
import type { Attachment } from "../uploads/attachment";
import type { MessageRef } from "./turn";

/** What can be done to a turn. It comes by context, so that a change reaches buttons without redrawing turns. */
export interface TurnActions {
  /** Nothing runs or waits and the token may chat, so a message may be edited. */
  idle: boolean;
  /** What a run is held up by, other than its own work; empty if nothing. */
  holdUp: string;
  /** The reader came by a public link, so the prompts are someone else's. */
  visitor?: boolean;
  resend(base: MessageRef, text: string, files: Attachment[]): void;
  /** Opens a copy of the conversation up to the end of this turn. */
  branch?(turn: MessageRef): Promise<void>;
}

export const TurnActionsContext = createContext<TurnActions | undefined>(undefined);

export function useTurnActions(): TurnActions {
  const actions = use(TurnActionsContext);
  if (!actions) throw new Error("turn drawn outside a conversation");
  return actions;
}
