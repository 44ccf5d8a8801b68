import type { ReactNode } from "react";
import { baseName, joinPath } from "../folders/paths";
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
  const noun = kind === "dir" ? "folder" : "file";
  if (type === "delete") {
    const confirm = (): Promise<void> => remove(workspace, path).then(() => onMoved(path));
    return (
      <Confirm title={`Delete ${noun}`} verb="Delete" onConfirm={confirm} onClose={onClose}>
        <strong>{path}</strong> {kind === "dir" && "and all that is in it "}will be deleted from the agent's machine.
        This cannot be undone.
      </Confirm>
    );
  }
  if (type === "rename") {
    return (
      <NameDialog
        title={`Rename ${noun}`}
        label="Name"
        verb="Rename"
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
  const hint = `In ${path || baseName(workspace.workdir)}`;
  return <NameDialog title={`New ${type}`} label="Name" hint={hint} verb="Create" onName={create} onClose={onClose} />;
}
