import { Cloud, Smartphone } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useSession } from "../app/context";
import { PromptEditor } from "../composer/PromptEditor";
import type { ModelChoice } from "../engines/providers";
import { t } from "../i18n/t";
import { DormantFoot } from "../inbox/Dormant";
import { kept } from "../state/kept";
import { useStore } from "../state/useStore";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { SentFiles } from "../uploads/SentFiles";
import type { Prompt } from "./prompt";
import { entryOf } from "./waiting";

/** A prompt in the outbox, with where it is. A retry uses `model`, since the first choice may be why it failed. */
export function PendingPrompt({ prompt, model }: { prompt: Prompt; model: ModelChoice | undefined }): ReactNode {
  const { outbox, link, inbox } = useSession();
  const live = useStore(link.status).state === "live";
  const entry = entryOf(useStore(inbox.view).entries, prompt);
  const [editing, setEditing] = useState(() => kept(prompt.id) !== undefined);
  const action = useAction();
  const retry = (text: string): void => outbox.retry(prompt.id, { text, model: model ?? prompt.model });
  const discard = (
    <button type="button" className="button quiet" onClick={() => outbox.remove(prompt.id)}>
      {t("Discard")}
    </button>
  );
  const note = live ? prompt.note : t("It will be sent when the connection is back.");

  if (editing)
    return <PromptEditor id={prompt.id} initial={prompt.text} onSend={retry} onClose={() => setEditing(false)} />;
  return (
    <div className="prompt">
      {prompt.files?.length ? <SentFiles files={prompt.files} /> : null}
      {prompt.text && (
        <article className={`bubble ${prompt.stage}`} aria-label={t("Your message")}>
          {prompt.text}
        </article>
      )}
      {prompt.stage === "refused" ? (
        <>
          <Problem text={action.problem || t("Not delivered. {note}", { note: prompt.note })} />
          <div className="prompt-foot">
            {discard}
            <button type="button" className="button quiet" onClick={() => setEditing(true)}>
              {t("Edit")}
            </button>
            <button type="button" className="button" onClick={() => action.run(async () => retry(prompt.text))}>
              {t("Retry")}
            </button>
          </div>
        </>
      ) : entry?.state === "dormant" ? (
        <DormantFoot entry={entry} />
      ) : (
        <div className="prompt-foot">
          <span className="whereabouts" role="status">
            {prompt.stage === "device" ? <Smartphone /> : <Cloud />}
            {prompt.stage === "device"
              ? t("Saved on this device. {note}", { note: note || t("Sending…") })
              : t("At the gateway.")}
          </span>
          {prompt.stage === "device" && note && discard}
        </div>
      )}
    </div>
  );
}
