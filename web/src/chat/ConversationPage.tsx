import { type ReactNode, useDeferredValue, useEffect, useMemo, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { Page } from "../app/Layout";
import { navigate, redirect } from "../app/navigation";
import { AskingContext } from "../asks/context";
import { Composer } from "../composer/Composer";
import { ConversationActions } from "../conversations/ConversationActions";
import { useModelSelection } from "../engines/ModelPicker";
import { useOffer } from "../engines/ModePicker";
import { t } from "../i18n/t";
import { DormantPrompts } from "../inbox/Dormant";
import { useSeeing } from "../inbox/useInbox";
import { renderer } from "../markdown/LazyMarkdown";
import { useOnDemand } from "../markdown/useOnDemand";
import { PendingPrompt } from "../outbox/PendingPrompt";
import { watchReceipts } from "../outbox/receipts";
import { CurrentPlan } from "../plan/Plan";
import { QueuedPrompts } from "../queue/QueuedPrompts";
import { useSoughtTurn } from "../search/useSoughtTurn";
import { useScope } from "../signin/Needs";
import { stopAll } from "../state/store";
import { useStore } from "../state/useStore";
import { type TurnActions, TurnActionsContext } from "../transcript/actions";
import { Follower } from "../transcript/follower";
import { currentRun } from "../transcript/stream";
import { TurnList } from "../transcript/TurnList";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import { WorkspaceButton } from "../workspace/WorkspaceSlot";
import { Dock } from "./Dock";
import { Scroller } from "./Scroller";
import { stoppable } from "./stoppable";
import { visibleTurns } from "./visible";

export function ConversationPage({ conversationId }: { conversationId: string }): ReactNode {
  const { link, outbox, queues, directory } = useSession();
  const { agent, conversations, folder } = useAgent();
  const agentId = agent.id;
  const [follower] = useState(() => new Follower(link, agentId, conversationId));
  const [lastSentId, setLastSentId] = useState("");
  useEffect(
    () =>
      stopAll(
        follower.start(),
        watchReceipts(outbox, follower, queues),
        conversations.deleted.subscribe((id) => id === conversationId && redirect({ agentId })),
      ),
    [follower, outbox, queues, conversations, agentId, conversationId],
  );

  // The parser then comes while history does.
  useOnDemand(renderer);

  const transcript = useStore(follower.transcript);
  const prompts = useStore(outbox.prompts).filter((p) => p.agentId === agentId && p.conversationId === conversationId);
  const summary = useStore(conversations.listing).items?.find(({ id }) => id === conversationId) ?? transcript.summary;
  const stopping = useStore(directory.activity).get(conversationId) === "cancelling";
  const holdUp = describeHoldUp(useStore(link.status).state === "live", agent.online, stopping);
  const models = useModelSelection(summary?.selectedModelJson);
  const model = models.choice;
  const offer = useOffer(models, summary);
  const mode = offer.picked;
  const turns = visibleTurns(transcript, prompts);
  const runId = currentRun(transcript.stream)?.runId ?? "";
  const running = runId !== "";
  const asking = useMemo(() => ({ agentId, conversationId, runId }), [agentId, conversationId, runId]);
  useSeeing((entry) => entry.agentId === agentId && entry.conversationId === conversationId);
  const canChat = useScope("write");
  const quiet = canChat && !running && prompts.every((prompt) => prompt.stage === "refused");
  // Every turn then gets its buttons back, which need not share a task with the answer's end.
  const idle = useDeferredValue(quiet) && quiet;
  const empty = turns.length === 0 && prompts.length === 0;

  const soughtTurn = useSoughtTurn(follower, transcript.history);

  useEffect(() => {
    if (!running || !canChat) return;
    stoppable.set(() => follower.stopRun());
    return () => stoppable.set(undefined);
  }, [follower, running, canChat]);

  const cwd = summary?.cwd;
  useEffect(() => {
    if (cwd !== undefined) folder.enter(cwd);
  }, [folder, cwd]);

  const actions = useMemo<TurnActions>(
    () => ({
      idle,
      holdUp,
      resend: (base, text, files) =>
        setLastSentId(outbox.add({ agentId, conversationId, text, files, model, mode, base }).id),
      branch: canChat
        ? async (ref) => navigate({ agentId, conversationId: await conversations.branch(conversationId, ref) })
        : undefined,
    }),
    [idle, holdUp, outbox, agentId, conversationId, model, mode, canChat, conversations],
  );

  return (
    <Page
      title={summary?.title || t("Conversation")}
      actions={
        <>
          {summary && canChat && <ConversationActions summary={summary} />}
          <WorkspaceButton />
        </>
      }
    >
      <Scroller followKey={lastSentId}>
        <TurnActionsContext value={actions}>
          <AskingContext value={asking}>
            <TurnList
              turns={turns}
              sought={soughtTurn}
              followKey={lastSentId}
              onLoadEarlier={transcript.history?.hasEarlier ? () => follower.loadEarlier() : undefined}
            />
          </AskingContext>
        </TurnActionsContext>
        <DormantPrompts agentId={agentId} conversationId={conversationId} />
        {prompts.map((prompt) => (
          <PendingPrompt key={prompt.id} prompt={prompt} model={model} />
        ))}
        {empty && !transcript.history && !transcript.problem && (
          <p className="progress">
            <Spinner /> {t("Loading…")}
          </p>
        )}
        {empty && agent.online && <Problem text={transcript.problem} />}
        {empty && !agent.online && <p className="muted">{t("This conversation will show when its agent is back.")}</p>}
      </Scroller>
      <Dock>
        {!empty && !running && prompts.length === 0 && agent.online && transcript.problem && (
          <Problem text={t("Earlier messages may be missing. {problem}", { problem: transcript.problem })} />
        )}
        {running && <CurrentPlan turn={turns.findLast((turn) => turn.state === "running")} />}
        <QueuedPrompts conversationId={conversationId} />
        {canChat && (
          <Composer
            conversationId={conversationId}
            models={models}
            offer={offer}
            onSend={(text, files) =>
              setLastSentId(outbox.add({ agentId, conversationId, text, files, model, mode }).id)
            }
            onStop={running ? () => follower.stopRun() : undefined}
          />
        )}
      </Dock>
    </Page>
  );
}

function describeHoldUp(linked: boolean, agentOnline: boolean, stopping: boolean): string {
  if (!linked) return t("Waiting for the connection…");
  if (!agentOnline) return t("Waiting for the agent…");
  return stopping ? t("Stopping…") : "";
}
