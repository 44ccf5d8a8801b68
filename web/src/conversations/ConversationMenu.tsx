import { Download, PencilLine, Pin, PinOff, Share2, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAgent, useSession } from "../app/context";
import type { ConversationSummary } from "../gen/patchbay/v2/history_pb";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { ShareDialog } from "../share/ShareDialog";
import { Confirm } from "../ui/Confirm";
import { Dialog } from "../ui/Dialog";
import { NameDialog } from "../ui/NameDialog";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { fetchAllTurns, fileNameFor, toMarkdown } from "./export";
import { MAX_TITLE_LENGTH } from "./list";

export function ConversationMenu({ summary, onClose }: { summary: ConversationSummary; onClose(): void }): ReactNode {
  const { link } = useSession();
  const { agent, conversations } = useAgent();
  const [step, setStep] = useState<"rename" | "share" | "delete">();
  const action = useAction();
  const { id, title, isPinned, isShared } = summary;

  if (step === "share") return <ShareDialog summary={summary} onClose={onClose} />;
  if (step === "rename") {
    return (
      <NameDialog
        title={t("Rename conversation")}
        label={t("Title")}
        verb={t("Rename")}
        initial={title}
        maxLength={MAX_TITLE_LENGTH}
        onName={(name) => conversations.rename(id, name)}
        onClose={onClose}
      />
    );
  }
  if (step === "delete") {
    return (
      <Confirm
        title={t("Delete conversation")}
        verb={t("Delete")}
        onConfirm={() => conversations.delete(id)}
        onClose={onClose}
      >
        <Sentence
          phrase="{name} will be deleted from the agent's machine. This cannot be undone."
          values={{ name: <strong>{title}</strong> }}
        />
      </Confirm>
    );
  }
  const finish = (work: () => Promise<void>) => (): void => void action.run(() => work().then(onClose));
  const save = async (): Promise<void> => {
    download(fileNameFor(title), toMarkdown(title, await fetchAllTurns(link, agent.id, id)));
  };
  return (
    <Dialog title={title || t("Conversation")} className="menu" onClose={onClose}>
      <button type="button" className="nav-item" onClick={() => setStep("rename")}>
        <PencilLine /> {t("Rename conversation")}
      </button>
      <button
        type="button"
        className="nav-item"
        disabled={action.busy}
        onClick={finish(() => conversations.pin(id, !isPinned))}
      >
        {isPinned ? <PinOff /> : <Pin />} {isPinned ? t("Unpin conversation") : t("Pin conversation")}
      </button>
      <button type="button" className="nav-item" onClick={() => setStep("share")}>
        <Share2 /> {isShared ? t("Manage the public link") : t("Share a public link")}
      </button>
      <button type="button" className="nav-item" disabled={action.busy} onClick={finish(save)}>
        <Download /> {t("Export as Markdown")}
      </button>
      <button type="button" className="nav-item" onClick={() => setStep("delete")}>
        <Trash2 className="danger-text" /> {t("Delete conversation")}
      </button>
      <Problem text={action.problem} />
    </Dialog>
  );
}

/** Safari asks the user first, and reads the file only then. */
const DOWNLOAD_KEPT_MS = 60_000;

function download(name: string, text: string): void {
  const href = URL.createObjectURL(new Blob([text], { type: "text/markdown;charset=utf-8" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_KEPT_MS);
}
