import { Store } from "../state/store";

/** Stops the run of the conversation on screen, while there is one that this token may stop. */
export const stoppable = new Store<(() => Promise<void>) | undefined>(undefined);
