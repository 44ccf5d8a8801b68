import type { ReactNode } from "react";
import { baseName, joinPath } from "../folders/paths";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { Confirm } from "../ui/Confirm";
import { NameDialog } from "../ui/NameDialog";
import { useWorkspace } from "../workspace/context";
import type { Entry } from "./entry";
import { createFile, createFolder, remove, rename } from "./files";

/** Something that the user has asked to do to an entry, or for a new file or folder, within it. */
export interface FileTask {
  type: "file" | "folder" | "rename" | "delete";
  entry: Entry;
}

interface FileTaskDialogProps {
  task: FileTask;
  onCreated(path: string): void;
  /** Without `to`, the entry is gone. */
  onMoved(from: string, to?: string): void;
  onClose(): void;
}

export function FileTaskDialog({ task: { type, entry }, onCreated, onMoved, onClose }: FileTaskDialogProps): ReactNode {
  const workspace = useWorkspace();
  const { path, kind } = entry;
  const isFolder = kind === "dir";
  if (type === "delete") {
    const confirm = (): Promise<void> => remove(workspace, path).then(() => onMoved(path));
    return (
      <Confirm
        title={isFolder ? t("Delete folder") : t("Delete file")}
        verb={t("Delete")}
        onConfirm={confirm}
        onClose={onClose}
      >
        <Sentence
          phrase={
            isFolder
              ? "{name} and all that is in it will be deleted from the agent's machine. This cannot be undone."
              : "{name} will be deleted from the agent's machine. This cannot be undone."
          }
          values={{ name: <strong>{path}</strong> }}
        />
      </Confirm>
    );
  }
  if (type === "rename") {
    return (
      <NameDialog
        title={isFolder ? t("Rename folder") : t("Rename file")}
        label={t("Name")}
        verb={t("Rename")}
        initial={baseName(path)}
        onName={async (name) => onMoved(path, await rename(workspace, path, name))}
        onClose={onClose}
      />
    );
  }
  const create = async (name: string): Promise<void> => {
    await (type === "file" ? createFile : createFolder)(workspace, joinPath(path, name));
    onCreated(joinPath(path, name));
  };
  const hint = t("In {folder}", { folder: path || baseName(workspace.workdir) });
  return (
    <NameDialog
      title={type === "file" ? t("New file") : t("New folder")}
      label={t("Name")}
      hint={hint}
      verb={t("Create")}
      onName={create}
      onClose={onClose}
    />
  );
}
