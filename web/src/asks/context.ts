import { createContext } from "react";
import { useProvided, useSession } from "../app/context";
import { useStore } from "../state/useStore";
import { type Answer, type Asking, answerKey, type Delivery } from "./answers";

/** The run whose open calls are being drawn. */
export const AskingContext = createContext<Asking | undefined>(undefined);

/** How this device's answer to a call stands, if it has given one, and the way to give one. */
export function useAnswer(callId: string): [Delivery | undefined, (answer: Answer) => void] {
  const { answers } = useSession();
  const call = { ...useProvided(AskingContext), callId };
  return [useStore(answers.deliveries).get(answerKey(call)), (answer) => void answers.give(call, answer)];
}
