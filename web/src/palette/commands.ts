import type { LucideIcon } from "lucide-react";

export interface Command {
  id: string;
  label: string;
  /** What sort of thing the label names. It is searched too. */
  kind?: string;
  icon: LucideIcon;
  /** The palette stays open until a promise is kept, and shows why if it is not. */
  run(): unknown;
}

const MAX_LISTED = 50;

/** The commands that have every typed word, first those whose label begins with what was typed. */
export function matching<T extends Pick<Command, "label" | "kind">>(commands: T[], typed: string): T[] {
  const query = typed.trim().toLowerCase();
  const words = query.split(/\s+/);
  const leads = ({ label }: T): number => Number(label.toLowerCase().startsWith(query));
  return commands
    .filter(({ label, kind = "" }) => words.every((word) => `${label} ${kind}`.toLowerCase().includes(word)))
    .sort((a, b) => leads(b) - leads(a))
    .slice(0, MAX_LISTED);
}
