import type { EngineChoice } from "../gen/patchbay/v2/engines_pb";

/** The commands that fit a message which is so far one / word; those that begin with it come first. */
export function matchCommands<T extends Pick<EngineChoice, "id">>(commands: T[], text: string): T[] {
  const typed = /^\/(\S*)$/.exec(text)?.[1]?.toLowerCase();
  if (typed === undefined) return [];
  const at = ({ id }: T): number => id.toLowerCase().indexOf(typed);
  return [...commands.filter((command) => at(command) === 0), ...commands.filter((command) => at(command) > 0)];
}
