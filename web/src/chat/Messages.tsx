// The parts of a conversation's page that are drawn again as tokens arrive.

import { type ReactNode, useMemo } from "react";
import { useAgent, useSession } from "../app/context";
import { t } from "../i18n/t";
import type { Prompt } from "../outbox/prompt";
import { CurrentPlan } from "../plan/Plan";
import { useSoughtTurn } from "../search/useSoughtTurn";
import { useStore } from "../state/useStore";
import type { Follower } from "../transcript/follower";
import { currentRun } from "../transcript/stream";
import { TurnList } from "../transcript/TurnList";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import { visibleTurns } from "./visible";

interface FollowingProps {
  follower: Follower;
  /** The conversation's prompts that are still in the outbox. */
  prompts: Prompt[];
}

interface MessagesProps extends FollowingProps {
  idle: boolean;
  followKey: string;
  /** Drawn after the turns. */
  children: ReactNode;
}

/** The turns, or why there are none. */
export function Messages({ follower, prompts, idle, followKey, children }: MessagesProps): ReactNode {
  const { link, directory } = useSession();
  const { online } = useAgent().agent;
  const { agentId, conversationId } = follower;
  const transcript = useStore(follower.transcript);
  const stopping = useStore(directory.activity).get(conversationId) === "cancelling";
  const holdUp = describeHoldUp(useStore(link.status).state === "live", online, stopping);
  const runId = currentRun(transcript.stream)?.runId ?? "";
  const asking = useMemo(() => ({ agentId, conversationId, runId }), [agentId, conversationId, runId]);
  const sought = useSoughtTurn(follower, transcript.history);
  const turns = visibleTurns(transcript, prompts);
  const loading = !transcript.history && !transcript.problem;
  const empty = turns.length === 0 && prompts.length === 0;
  return (
    <>
      {loading && prompts.length === 0 && (
        <p className="progress">
          <Spinner /> {t("Loading…")}
        </p>
      )}
      <TurnList
        turns={turns}
        loading={loading}
        idle={idle}
        asking={asking}
        holdUp={holdUp}
        sought={sought}
        followKey={followKey}
        onLoadEarlier={transcript.history?.hasEarlier ? () => follower.loadEarlier() : undefined}
      />
      {children}
      {empty && online && <Problem text={transcript.problem} />}
      {empty && !online && <p className="muted">{t("This conversation will show when its agent is back.")}</p>}
    </>
  );
}

function describeHoldUp(linked: boolean, agentOnline: boolean, stopping: boolean): string {
  if (!linked) return t("Waiting for the connection…");
  if (!agentOnline) return t("Waiting for the agent…");
  return stopping ? t("Stopping…") : "";
}

/** Above the composer: a run's plan or, between runs, that history could not be read. */
export function MessagesFoot({ follower, prompts }: FollowingProps): ReactNode {
  const { online } = useAgent().agent;
  const transcript = useStore(follower.transcript);
  const { stream, problem } = transcript;
  const turns = visibleTurns(transcript, prompts);
  if (currentRun(stream)) return <CurrentPlan turn={turns.findLast((turn) => turn.state === "running")} />;
  if (!problem || !online || turns.length === 0 || prompts.length > 0) return null;
  return <Problem text={t("Earlier messages may be missing. {problem}", { problem })} />;
}
