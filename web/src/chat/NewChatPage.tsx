import { MessagesSquare } from "lucide-react";
import { lazy, type ReactNode, useEffect } from "react";
import { OfflineAgent } from "../agents/NoAgent";
import { useAgent, useSession } from "../app/context";
import { Page } from "../app/Layout";
import { redirect } from "../app/navigation";
import { Composer } from "../composer/Composer";
import { useModelSelection } from "../engines/ModelPicker";
import { useOffer } from "../engines/ModePicker";
import { FolderButton } from "../folders/FolderButton";
import { useWorkdir } from "../folders/useWorkdir";
import { t } from "../i18n/t";
import { useSeeing } from "../inbox/useInbox";
import { PendingPrompt } from "../outbox/PendingPrompt";
import { useScope } from "../signin/Needs";
import { useStore } from "../state/useStore";
import { Hero } from "../ui/Hero";
import { Lazy } from "../ui/Lazy";
import { Problem } from "../ui/Problem";
import type { Attachment } from "../uploads/attachment";
import { WorkspaceButton } from "../workspace/WorkspaceSlot";
import { Dock } from "./Dock";
import { Scroller } from "./Scroller";

const SetupCard = lazy(async () => ({ default: (await import("../engines/SetupCard")).SetupCard }));

/** A conversation before its agent has given it an id. The page moves on once the prompt `promptId` has one. */
export function NewChatPage({ promptId }: { promptId: string | undefined }): ReactNode {
  const { outbox, drafts } = useSession();
  const { agent, settings } = useAgent();
  const { providers } = useStore(settings.view);
  const workdir = useWorkdir();
  const models = useModelSelection();
  const offer = useOffer(models);
  const agentId = agent.id;
  const prompts = useStore(outbox.prompts).filter(
    (prompt) => prompt.agentId === agentId && (!prompt.conversationId || prompt.id === promptId),
  );
  useSeeing(({ clientRequestId }) => prompts.some(({ requestId }) => requestId === clientRequestId));
  const followed = prompts.find((prompt) => prompt.id === promptId);
  const conversationId = followed?.conversationId;

  useEffect(() => {
    if (!conversationId) return;
    drafts.carry(agentId, conversationId);
    redirect({ agentId, conversationId });
  }, [drafts, agentId, conversationId]);

  const send = (text: string, files: Attachment[]): void => {
    const prompt = outbox.add({
      agentId,
      conversationId: "",
      text,
      files,
      workdir,
      model: models.choice,
      mode: offer.picked,
    });
    redirect({ agentId, promptId: prompt.id });
  };
  const needsEngine = useScope("admin") && agent.online && providers !== undefined && !models.choice;
  // Without the agent's settings the prompt would go out with no model.
  const held = (agent.online && !providers) || (followed !== undefined && followed.stage !== "refused");

  return (
    <Page title={t("New chat")} actions={<WorkspaceButton />}>
      {prompts.length > 0 ? (
        <Scroller followKey={promptId}>
          {prompts.map((prompt) => (
            <PendingPrompt key={prompt.id} prompt={prompt} model={models.choice} />
          ))}
        </Scroller>
      ) : needsEngine ? (
        <Lazy>
          <SetupCard />
        </Lazy>
      ) : (
        <Welcome />
      )}
      {!needsEngine && (
        <Dock>
          <Composer conversationId="" models={models} offer={offer} held={held} onSend={send} />
        </Dock>
      )}
    </Page>
  );
}

function Welcome(): ReactNode {
  const { agent, settings } = useAgent();
  const { providers, problem } = useStore(settings.view);
  if (!agent.online) return <OfflineAgent agent={agent} />;
  if (!providers && !problem) return <div className="hero-frame" />;
  return (
    <Hero icon={MessagesSquare} title={t("What shall we work on?")}>
      <p className="muted">
        {t("Start something here and pick it up on any device. It keeps going when you close this page.")}
      </p>
      <FolderButton className="workdir" />
      <Problem text={problem} />
    </Hero>
  );
}
