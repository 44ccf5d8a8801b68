import { useEffect, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { RequestError } from "../link/errors";
import type { Link } from "../link/link";
import { onPush, whenReachable } from "../link/requests";
import { Fetched, type Loaded } from "../state/fetched";
import { stopAll } from "../state/store";
import { useFetched } from "../state/useFetched";

const NOT_IMPLEMENTED = 501;

export interface AgentData<T> extends Loaded<T> {
  /** The agent has said that it lacks the feature. */
  unsupported: boolean;
  /** Makes a change, and reads again whether or not that went well. */
  change<Result>(work: (link: Link, agentId: string) => Promise<Result>): Promise<Result>;
}

/** Something that an agent keeps beside its settings. It is read again whenever those are pushed. */
export function useAgentData<T>(read: (link: Link, agentId: string) => Promise<T>): AgentData<T> {
  const { link } = useSession();
  const agentId = useAgent().agent.id;
  const [unsupported, setUnsupported] = useState(false);
  const [fetched] = useState(
    () =>
      new Fetched(() =>
        read(link, agentId).catch((error: unknown) => {
          setUnsupported(error instanceof RequestError && error.code === NOT_IMPLEMENTED);
          throw error;
        }),
      ),
  );
  useEffect(
    () =>
      stopAll(
        onPush(link, "settingsEvent", (_, from) => from === agentId && fetched.invalidate()),
        whenReachable(link, agentId, () => fetched.invalidate()),
      ),
    [link, agentId, fetched],
  );
  return {
    ...useFetched(fetched),
    unsupported,
    change: (work) => work(link, agentId).finally(() => fetched.invalidate()),
  };
}
