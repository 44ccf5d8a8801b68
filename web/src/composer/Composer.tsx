import "./composer.css";
import { ArrowUp, CircleAlert, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { ModelPicker, type ModelSelection } from "../engines/ModelPicker";
import { ModePicker, type Offer } from "../engines/ModePicker";
import { useWorkdir } from "../folders/useWorkdir";
import { t } from "../i18n/t";
import { describeError } from "../link/errors";
import { useStoreNow } from "../state/useStore";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import type { Attachment } from "../uploads/attachment";
import { AttachButton, DraftFiles } from "../uploads/DraftFiles";
import { useDroppedFiles } from "../uploads/useDroppedFiles";
import { isSendable, maxFileBytes, stagedFiles } from "./draft";
import { PromptInput } from "./PromptInput";

interface ComposerProps {
  conversationId: string;
  models: ModelSelection;
  offer: Offer;
  /** Typing goes on, but nothing can be sent yet. */
  held?: boolean;
  /** Throws if the message cannot be taken; it then stays in the composer. */
  onSend(text: string, files: Attachment[]): void;
  /** Given while there is a run to stop. */
  onStop?(): Promise<void>;
}

export function Composer({ conversationId, models, offer, held, onSend, onStop }: ComposerProps): ReactNode {
  const { agent } = useAgent();
  const draft = useSession().drafts.of(agent.id, conversationId);
  const workdir = useWorkdir();
  const content = useStoreNow(draft.content);
  const unsaved = useStoreNow(draft.unsaved);
  const [problem, setProblem] = useState("");
  const stopping = useAction();
  const sendable = !held && isSendable(content);

  const attempt = (work: () => void): void => {
    try {
      work();
      setProblem("");
    } catch (error) {
      setProblem(describeError(error));
    }
  };
  const send = (): void => {
    if (!sendable) return;
    attempt(() => {
      onSend(content.text.trim(), stagedFiles(content));
      draft.clear();
    });
  };
  const attach = (files: File[]): void => attempt(() => draft.attach(files, workdir, maxFileBytes(agent)));
  const dragging = useDroppedFiles(attach);
  const placeholder = onStop ? t("Add a message to the queue…") : t("Send a message…");

  return (
    <>
      <Problem text={problem || (onStop ? stopping.problem : "")} />
      {unsaved && (
        <p className="notice" role="status">
          <CircleAlert />
          <span>
            {t("This draft does not fit in the browser's storage. It is lost if the page is closed or reloaded.")}
          </span>
        </p>
      )}
      <div className={dragging ? "composer dragging" : "composer"}>
        <DraftFiles
          files={content.files}
          onRetry={(id) => draft.retry(id, workdir, maxFileBytes(agent))}
          onRemove={(id) => draft.detach(id)}
        />
        <PromptInput
          label={t("Message")}
          placeholder={dragging ? t("Drop files to attach them") : placeholder}
          text={content.text}
          commands={offer.commands}
          onText={(text) => attempt(() => draft.write(text))}
          onSend={send}
          onFiles={attach}
        />
        <div className="composer-bar">
          <AttachButton onFiles={attach} />
          <div className="pickers">
            <ModelPicker {...models} />
            <ModePicker {...offer} />
          </div>
          {onStop && (
            <IconButton className="round stop" label={t("Stop")} icon={Square} onClick={() => stopping.run(onStop)} />
          )}
          {(!onStop || sendable) && (
            <IconButton className="round send" label={t("Send")} icon={ArrowUp} disabled={!sendable} onClick={send} />
          )}
        </div>
      </div>
    </>
  );
}
