import { type ReactNode, useState } from "react";
import { t } from "../i18n/t";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { PromptInput } from "./PromptInput";

interface PromptEditorProps {
  initial: string;
  hint?: string;
  verb?: string;
  /** Throws if the message cannot be taken; the editor then stays open. */
  onSend(text: string): unknown;
  onClose(): void;
}

/** Edits a message where it stands in the conversation. */
export function PromptEditor({ initial, hint, verb = t("Resend"), onSend, onClose }: PromptEditorProps): ReactNode {
  const [text, setText] = useState(initial);
  const action = useAction();
  const sendable = text.trim() !== "" && !action.busy;
  const send = (): void => {
    if (!sendable) return;
    void action.run(async () => {
      await onSend(text.trim());
      onClose();
    });
  };
  return (
    <div className="composer editor">
      <PromptInput label={t("Edited message")} text={text} onText={setText} onSend={send} onEscape={onClose} />
      <Problem text={action.problem} />
      <div className="composer-bar">
        <small>{hint}</small>
        <button type="button" className="button" onClick={onClose}>
          {t("Cancel")}
        </button>
        <button type="button" className="button primary" disabled={!sendable} onClick={send}>
          {verb}
        </button>
      </div>
    </div>
  );
}
