import { type ReactNode, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { Page } from "../app/Layout";
import { navigate, redirect } from "../app/navigation";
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
import { QueuedPrompts } from "../queue/QueuedPrompts";
import { useScope } from "../signin/Needs";
import { stopAll } from "../state/store";
import { useStore, useStorePart } from "../state/useStore";
import { type TurnActions, TurnActionsContext } from "../transcript/actions";
import { Follower } from "../transcript/follower";
import { currentRun } from "../transcript/stream";
import type { MessageRef } from "../transcript/turn";
import type { Attachment } from "../uploads/attachment";
import { WorkspaceButton } from "../workspace/WorkspaceSlot";
import { Dock } from "./Dock";
import { Messages, MessagesFoot } from "./Messages";
import { Scroller } from "./Scroller";
import { stoppable } from "./stoppable";

/** A token draws only `Messages` and `MessagesFoot` again, so this reads no more of the transcript than it needs. */
export function ConversationPage({ conversationId }: { conversationId: string }): ReactNode {
  const { link, outbox, queues } = useSession();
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

  const running = useStorePart(follower.transcript, ({ stream }) => currentRun(stream) !== undefined);
  const fetchedSummary = useStorePart(follower.transcript, ({ summary }) => summary);
  const summary = useStore(conversations.listing).items?.find(({ id }) => id === conversationId) ?? fetchedSummary;
  const prompts = useStore(outbox.prompts).filter((p) => p.agentId === agentId && p.conversationId === conversationId);
  const models = useModelSelection(summary?.selectedModelJson);
  const offer = useOffer(models, summary);
  // Without the summary the choice is a guess, which the agent would save. Given none, it keeps the conversation's.
  // A mode belongs to the engine that was shown with it.
  const model = summary || models.picked || offer.picked ? models.choice : undefined;
  useSeeing((entry) => entry.agentId === agentId && entry.conversationId === conversationId);
  const canChat = useScope("write");
  const idle = !running && prompts.every((prompt) => prompt.stage === "refused");

  useEffect(() => {
    if (!running || !canChat) return;
    stoppable.set(() => follower.stopRun());
    return () => stoppable.set(undefined);
  }, [follower, running, canChat]);

  const cwd = summary?.cwd;
  useEffect(() => {
    if (cwd !== undefined) folder.enter(cwd);
  }, [folder, cwd]);

  const send = (text: string, files: Attachment[], base?: MessageRef): void => {
    if (base && !idle) throw new Error(t("Wait for the current run to end, or stop it."));
    setLastSentId(outbox.add({ agentId, conversationId, text, files, model, mode: offer.picked, base }).id);
  };
  // The actions reach it through a ref, since new actions would draw every turn again.
  const latestSend = useRef(send);
  useLayoutEffect(() => {
    latestSend.current = send;
  });
  const actions = useMemo((): TurnActions => {
    if (!canChat) return {};
    return {
      resend: (base, text, files) => latestSend.current(text, files, base),
      branch: async (ref) => navigate({ agentId, conversationId: await conversations.branch(conversationId, ref) }),
    };
  }, [agentId, conversationId, canChat, conversations]);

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
          <Messages follower={follower} prompts={prompts} idle={idle} followKey={lastSentId}>
            <DormantPrompts agentId={agentId} conversationId={conversationId} />
            {prompts.map((prompt) => (
              <PendingPrompt key={prompt.id} prompt={prompt} model={model} />
            ))}
          </Messages>
        </TurnActionsContext>
      </Scroller>
      <Dock>
        <MessagesFoot follower={follower} prompts={prompts} />
        <QueuedPrompts conversationId={conversationId} />
        {canChat && (
          <Composer
            conversationId={conversationId}
            models={models}
            offer={offer}
            onSend={send}
            onStop={running ? () => follower.stopRun() : undefined}
          />
        )}
      </Dock>
    </Page>
  );
}
