import { type ReactNode, useState } from "react";
import { t } from "../i18n/t";
import { describeError } from "../link/errors";
import { Problem } from "../ui/Problem";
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
  const [problem, setProblem] = useState("");
  const send = async (): Promise<void> => {
    if (!text.trim()) return;
    try {
      await onSend(text.trim());
      onClose();
    } catch (error) {
      setProblem(describeError(error));
    }
  };
  return (
    <div className="composer editor">
      <PromptInput label={t("Edited message")} text={text} onText={setText} onSend={send} onEscape={onClose} />
      <Problem text={problem} />
      <div className="composer-bar">
        <small>{hint}</small>
        <button type="button" className="button" onClick={onClose}>
          {t("Cancel")}
        </button>
        <button type="button" className="button primary" disabled={!text.trim()} onClick={send}>
          {verb}
        </button>
      </div>
    </div>
  );
}
