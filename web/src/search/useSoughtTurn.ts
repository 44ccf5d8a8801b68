import { useEffect, useState } from "react";
import { useStore } from "../state/useStore";
import type { Follower } from "../transcript/follower";
import type { History } from "../transcript/history";
import { hasSnippet, sought } from "./sought";

/** Each step back fetches all later messages again. */
const MAX_SEARCHED_TURNS = 500;

/** The turn of the search result that opened this conversation. Earlier history is loaded until it is found. */
export function useSoughtTurn(follower: Follower, history: History | undefined): { key: string } | undefined {
  const wanted = useStore(sought);
  const [found, setFound] = useState<{ key: string }>();
  useEffect(() => {
    if (!history || wanted?.conversationId !== follower.conversationId) return;
    const turn = history.turns.findLast((each) => hasSnippet(each, wanted.snippet));
    const mayGoBack = history.hasEarlier && history.turns.length < MAX_SEARCHED_TURNS && !follower.slow;
    if (!turn && mayGoBack) return follower.loadEarlier();
    sought.set(undefined);
    if (turn) setFound({ key: turn.key });
  }, [follower, history, wanted]);
  return found;
}
