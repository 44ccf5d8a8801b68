import { chat } from "./chat";
import { common } from "./common";

/** Model-translated. */
export const chinese = { ...common, ...chat };
