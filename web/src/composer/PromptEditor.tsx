import { type ReactNode, useState } from "react";
import { t } from "../i18n/t";
import { forget, keep, kept } from "../state/kept";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { PromptInput } from "./PromptInput";

interface PromptEditorProps {
  /** Names the message. What is typed is kept under it until it is sent or cancelled. */
  id: string;
  initial: string;
  hint?: string;
  verb?: string;
  /** Throws if the message cannot be taken; the editor then stays open. */
  onSend(text: string): unknown;
  onClose(): void;
}

/** Edits a message where it stands in the conversation. */
export function PromptEditor({ id, initial, hint, verb = t("Resend"), onSend, onClose }: PromptEditorProps): ReactNode {
  const [text, setText] = useState(() => kept(id) ?? initial);
  const write = (typed: string): void => {
    keep(id, typed);
    setText(typed);
  };
  const close = (): void => {
    forget(id);
    onClose();
  };
  const action = useAction();
  const sendable = text.trim() !== "" && !action.busy;
  const send = (): void => {
    if (!sendable) return;
    void action.run(async () => {
      await onSend(text.trim());
      close();
    });
  };
  return (
    <div className="composer editor">
      <PromptInput label={t("Edited message")} text={text} onText={write} onSend={send} onEscape={close} />
      <Problem text={action.problem} />
      <div className="composer-bar">
        <small>{hint}</small>
        <button type="button" className="button" onClick={close}>
          {t("Cancel")}
        </button>
        <button type="button" className="button primary" disabled={!sendable} onClick={send}>
          {verb}
        </button>
      </div>
    </div>
  );
}
