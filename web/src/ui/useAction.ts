import { useState } from "react";
import { describeError } from "../link/errors";

export interface Action {
  busy: boolean;
  problem: string;
  run(work: () => Promise<unknown>): Promise<void>;
}

/** Tracks work that the user started: whether it is under way, and why it failed. */
export function useAction(): Action {
  const [state, setState] = useState({ busy: false, problem: "" });
  return {
    ...state,
    async run(work) {
      setState({ busy: true, problem: "" });
      try {
        await work();
        setState({ busy: false, problem: "" });
      } catch (error) {
        setState({ busy: false, problem: describeError(error) });
      }
    },
  };
}
