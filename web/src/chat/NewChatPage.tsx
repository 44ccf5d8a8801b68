import { Folder, MessagesSquare } from "lucide-react";
import { type ReactNode, useEffect } from "react";
import { OfflineAgent } from "../agents/NoAgent";
import { useAgent, useSession } from "../app/context";
import { Page } from "../app/Layout";
import { redirect } from "../app/navigation";
import { Composer, carryUnsentText } from "../composer/Composer";
import { useModelSelection } from "../engines/ModelPicker";
import { SetupCard } from "../engines/SetupCard";
import { PendingPrompt } from "../outbox/PendingPrompt";
import { useStore } from "../state/useStore";
import { Hero } from "../ui/Hero";
import { Problem } from "../ui/Problem";
import { Dock } from "./Dock";
import { Scroller } from "./Scroller";

/** A conversation before its agent has given it an id. The page moves on once the prompt `promptId` has one. */
export function NewChatPage({ promptId }: { promptId: string | undefined }): ReactNode {
  const { outbox } = useSession();
  const { agent, settings } = useAgent();
  const { providers } = useStore(settings.view);
  const models = useModelSelection();
  const agentId = agent.id;
  const prompts = useStore(outbox.prompts).filter(
    (prompt) => prompt.agentId === agentId && (!prompt.conversationId || prompt.id === promptId),
  );
  const followed = prompts.find((prompt) => prompt.id === promptId);
  const conversationId = followed?.conversationId;

  useEffect(() => {
    if (!conversationId) return;
    carryUnsentText(agentId, conversationId);
    redirect({ agentId, conversationId });
  }, [agentId, conversationId]);

  const send = (text: string): void => {
    const prompt = outbox.add({ agentId, conversationId: "", text, model: models.choice });
    redirect({ agentId, promptId: prompt.id });
  };
  const needsEngine = agent.online && providers !== undefined && !models.choice;
  // Without the agent's settings the prompt would go out with no model.
  const held = (agent.online && !providers) || (followed !== undefined && followed.stage !== "refused");

  return (
    <Page title="New chat">
      {prompts.length > 0 ? (
        <Scroller followKey={promptId}>
          {prompts.map((prompt) => (
            <PendingPrompt key={prompt.id} prompt={prompt} model={models.choice} />
          ))}
        </Scroller>
      ) : needsEngine ? (
        <SetupCard />
      ) : (
        <Welcome />
      )}
      {!needsEngine && (
        <Dock>
          <Composer conversationId="" models={models} held={held} onSend={send} />
        </Dock>
      )}
    </Page>
  );
}

function Welcome(): ReactNode {
  const { agent, settings } = useAgent();
  const { workdir, providers, problem } = useStore(settings.view);
  if (!agent.online) return <OfflineAgent agent={agent} />;
  if (!providers && !problem) return <div className="hero-frame" />;
  const folder = workdir.split(/[\\/]/).findLast(Boolean);
  return (
    <Hero icon={MessagesSquare} title="What shall we work on?">
      <p className="muted">
        Start something here and pick it up on any device. It keeps going when you close this page.
      </p>
      {folder && (
        <span className="workdir" title={workdir}>
          <Folder /> {folder}
        </span>
      )}
      <Problem text={problem} />
    </Hero>
  );
}
