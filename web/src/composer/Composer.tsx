import "./composer.css";
import { ArrowUp, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAgent } from "../app/context";
import { ModelPicker, type ModelSelection } from "../engines/ModelPicker";
import { describeError } from "../link/errors";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { PromptInput } from "./PromptInput";

/** Half-written messages by agent and conversation, so that looking at another one loses nothing. */
const unsent = new Map<string, string>();

/** Moves what was typed while a new conversation had no id yet into that conversation. */
export function carryUnsentText(agentId: string, conversationId: string): void {
  const text = unsent.get(`${agentId}/`);
  if (text) unsent.set(`${agentId}/${conversationId}`, text);
  unsent.delete(`${agentId}/`);
}

interface ComposerProps {
  conversationId: string;
  models: ModelSelection;
  /** Typing goes on, but nothing can be sent yet. */
  held?: boolean;
  /** Throws if the message cannot be taken; it then stays in the composer. */
  onSend(text: string): void;
  /** Given while there is a run to stop. */
  onStop?(): Promise<void>;
}

export function Composer({ conversationId, models, held, onSend, onStop }: ComposerProps): ReactNode {
  const { agent } = useAgent();
  const key = `${agent.id}/${conversationId}`;
  const [text, setText] = useState(unsent.get(key) ?? "");
  const [problem, setProblem] = useState("");
  const stopping = useAction();
  const sendable = !held && text.trim() !== "";

  const write = (next: string): void => {
    if (next) unsent.set(key, next);
    else unsent.delete(key);
    setText(next);
    setProblem("");
  };
  const send = (): void => {
    if (!sendable) return;
    try {
      onSend(text.trim());
      write("");
    } catch (error) {
      setProblem(describeError(error));
    }
  };

  return (
    <>
      <Problem text={problem || (onStop ? stopping.problem : "")} />
      <div className="composer">
        <PromptInput
          label="Message"
          placeholder={onStop ? "Add a message to the queue…" : "Send a message…"}
          text={text}
          onText={write}
          onSend={send}
        />
        <div className="composer-bar">
          <ModelPicker {...models} />
          {onStop && (
            <IconButton className="round stop" label="Stop" icon={Square} onClick={() => stopping.run(onStop)} />
          )}
          {(!onStop || sendable) && (
            <IconButton className="round send" label="Send" icon={ArrowUp} disabled={!sendable} onClick={send} />
          )}
        </div>
      </div>
    </>
  );
}
