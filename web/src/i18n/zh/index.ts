import { access } from "./access";
import { chat } from "./chat";
import { common } from "./common";
import { conversations } from "./conversations";
import { settings } from "./settings";
import { workspace } from "./workspace";

/** Model-translated. */
export const chinese = { ...common, ...access, ...conversations, ...settings, ...workspace, ...chat };
