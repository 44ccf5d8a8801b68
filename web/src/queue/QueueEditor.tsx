import { type ReactNode, useEffect, useState } from "react";
import { isOwnAgent } from "../agents/directory";
import { useAgent, useSession } from "../app/context";
import { PromptEditor } from "../composer/PromptEditor";
import { t } from "../i18n/t";
import type { QueueEdit } from "./queues";

interface QueueEditorProps {
  conversationId: string;
  edit: QueueEdit;
  onClose(): void;
}

/** Edits a prompt that is out of its queue meanwhile. */
export function QueueEditor({ conversationId, edit, onClose }: QueueEditorProps): ReactNode {
  const { queues } = useSession();
  const { agent } = useAgent();
  const agentId = agent.id;
  const leased = isOwnAgent(agent);
  const [gone, setGone] = useState(false);
  useEffect(() => {
    if (leased) return queues.holdEdit(agentId, conversationId, edit.itemId, () => setGone(true));
  }, [queues, agentId, conversationId, edit, leased]);
  useEffect(() => {
    // Failing is harmless: the prompt is back already, or the agent puts it back when the edit lapses.
    const putBack = (): void => void queues.endEdit(agentId, conversationId, edit).catch(() => undefined);
    window.addEventListener("pagehide", putBack);
    return () => {
      window.removeEventListener("pagehide", putBack);
      putBack();
    };
  }, [queues, agentId, conversationId, edit]);
  return (
    <PromptEditor
      id={edit.itemId}
      initial={edit.text}
      hint={gone ? t("This is no longer waiting.") : t("It does not start while you edit it.")}
      verb={t("Save")}
      onSend={(text) => queues.endEdit(agentId, conversationId, edit, text)}
      onClose={onClose}
    />
  );
}
