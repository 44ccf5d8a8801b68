import { createContext } from "react";
import type { Attachment } from "../uploads/attachment";
import type { MessageRef } from "./turn";

/** What can be done to a turn. Every turn reads it, so it must not change while a conversation is open. */
export interface TurnActions {
  /** The reader came by a public link, so the prompts are someone else's. */
  visitor?: boolean;
  /** Throws, with a message for the user, if the prompt cannot be taken now. */
  resend?(base: MessageRef, text: string, files: Attachment[]): void;
  /** Opens a copy of the conversation up to the end of this turn. */
  branch?(turn: MessageRef): Promise<void>;
}

export const TurnActionsContext = createContext<TurnActions>({});
