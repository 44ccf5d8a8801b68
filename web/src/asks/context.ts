import { createContext } from "react";
import { useProvided, useSession } from "../app/context";
import { useStore } from "../state/useStore";
import { type Answer, type Asking, answerKey, type Delivery } from "./answers";

/** The run whose open calls are being drawn. */
export const AskingContext = createContext<Asking | undefined>(undefined);

interface Answering {
  /** Names the call among those of all agents. */
  key: string;
  /** How this device's answer stands, if it has given one. */
  delivery: Delivery | undefined;
  /** Resolves to whether the call is settled, rather than the answer refused. */
  give(answer: Answer): Promise<boolean>;
}

export function useAnswer(callId: string): Answering {
  const { answers } = useSession();
  const call = { ...useProvided(AskingContext), callId };
  const key = answerKey(call);
  return {
    key,
    delivery: useStore(answers.deliveries).get(key),
    async give(answer) {
      await answers.give(call, answer);
      return (answers.deliveries.value.get(key)?.state ?? "taken") === "taken";
    },
  };
}
