import { useEffect, useMemo } from "react";
import { useSession } from "../app/context";
import { usePanelBesideChat, useRoute } from "../app/navigation";
import type { InboxEntry } from "../gen/patchbay/v2/inbox_pb";
import { dismissNotifications } from "../pwa/notifications";
import { useShown } from "../state/useFetched";
import { useStore } from "../state/useStore";

/** The inbox's entries, without those of agents that have been removed. Undefined until they are known. */
export function useEntries(): InboxEntry[] | undefined {
  const { inbox, directory } = useSession();
  const { entries } = useStore(inbox.view);
  const agents = useStore(directory.agents);
  return useMemo(() => entries?.filter(({ agentId }) => agents?.some(({ id }) => id === agentId)), [entries, agents]);
}

/** Reports the entries that the calling page shows as seen, while a person can see that page. */
export function useSeeing(shows: (entry: InboxEntry) => boolean): void {
  const { inbox } = useSession();
  const { entries = [], current } = useStore(inbox.view);
  const covered = useRoute().panel !== usePanelBesideChat();
  const looking = useShown() && !covered && current;
  useEffect(() => {
    const fresh = entries.filter((entry) => looking && entry.unseenNews > 0 && shows(entry));
    for (const entry of fresh) inbox.see(entry);
    if (fresh.length > 0) void dismissNotifications(fresh);
  });
}
