import { Folder } from "lucide-react";
import { lazy, type ReactNode, useState } from "react";
import { useAgent } from "../app/context";
import { navigate, usePanelBesideChat } from "../app/navigation";
import { t } from "../i18n/t";
import { Dialog } from "../ui/Dialog";
import { Lazy } from "../ui/Lazy";
import { baseName } from "./paths";
import { useWorkdir } from "./useWorkdir";

const FolderBrowser = lazy(async () => ({ default: (await import("./FolderBrowser")).FolderBrowser }));

/** Names the folder that the page works in, and lets the user choose another. */
export function FolderButton({ className }: { className: string }): ReactNode {
  const { chooseFolder } = useAgent();
  const workdir = useWorkdir();
  const name = baseName(workdir);
  return (
    <button
      type="button"
      className={className}
      title={workdir}
      aria-label={name ? t("Change folder: {name}", { name }) : undefined}
      onClick={chooseFolder}
    >
      <Folder /> <span className="truncate">{name || t("Choose a folder")}</span>
    </button>
  );
}

/** A conversation stays in its folder, so choosing one opens a new chat. */
export function FolderDialog({ onClose }: { onClose(): void }): ReactNode {
  const { agent, folder } = useAgent();
  const [start] = useState(useWorkdir());
  const panel = usePanelBesideChat();
  const choose = (path: string): void => {
    folder.enter(path);
    navigate({ agentId: agent.id, panel });
    onClose();
  };
  return (
    <Dialog title={t("Choose a folder")} onClose={onClose}>
      <Lazy>
        <FolderBrowser start={start} onChoose={choose} />
      </Lazy>
    </Dialog>
  );
}
