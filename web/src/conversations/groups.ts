import { baseName, parentFolder, pathKey } from "../folders/paths";
import type { ConversationSummary } from "../gen/patchbay/v2/history_pb";
import { t } from "../i18n/t";

export interface Group {
  heading: string;
  /** Set if the group is a folder's. */
  folder?: string;
  items: ConversationSummary[];
}

const AGES: [heading: string, daysBack: number][] = [
  [t("Today"), 0],
  [t("Yesterday"), 1],
  [t("Past week"), 7],
];

/** Puts an ordered list under headings: by folder, or by the local calendar if all are in one. */
export function groupConversations(items: ConversationSummary[], defaultFolder: string, now: Date): Group[] {
  const folderOf = (item: ConversationSummary): string => item.cwd || defaultFolder;
  const folders = new Map(items.map((item) => [pathKey(folderOf(item)), folderOf(item)]));
  const groups = new Map<string, Group>();
  for (const item of items) {
    const folder = folders.size > 1 && !item.isPinned ? folders.get(pathKey(folderOf(item))) : undefined;
    const heading = folder === undefined ? ageHeading(item, now) : folderHeading(folder, [...folders.values()]);
    const key = folder === undefined ? heading : `folder:${folder}`;
    groups.set(key, { heading, folder, items: [...(groups.get(key)?.items ?? []), item] });
  }
  return [...groups.values()];
}

function ageHeading(item: ConversationSummary, now: Date): string {
  const midnight = (daysBack: number): number => +new Date(now.getFullYear(), now.getMonth(), now.getDate() - daysBack);
  if (item.isPinned) return t("Pinned");
  return AGES.find(([, daysBack]) => item.updatedAt >= midnight(daysBack))?.[0] ?? t("Earlier");
}

function folderHeading(folder: string, all: string[]): string {
  const name = baseName(folder);
  const shared = all.some((other) => other !== folder && baseName(other) === name);
  return shared ? `${baseName(parentFolder(folder))}/${name}` : name || t("No folder");
}
