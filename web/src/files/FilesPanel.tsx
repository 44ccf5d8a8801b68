import "./files.css";
import { Eye, EyeOff, FilePlus, FolderPlus, Search } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { baseName, dirName, isWithin } from "../folders/paths";
import { t } from "../i18n/t";
import { useSettled } from "../state/useSettled";
import { IconButton } from "../ui/IconButton";
import { useWorkspace } from "../workspace/context";
import { moveEdits, restoreEdits, unsavedEdits } from "./edits";
import { type FileTask, FileTaskDialog } from "./FileTaskDialog";
import { FolderRows, MatchRows, type Tree, TreeContext, UnsavedRows } from "./FileTree";
import { FileView } from "./FileView";

const TOP = { path: "", kind: "dir", hidden: false };

// Edits outlive this panel, so the warning does too.
window.addEventListener("beforeunload", (event) => {
  if ([...unsavedEdits.value.values()].some(({ stored }) => !stored)) event.preventDefault();
});

interface FilesPanelProps {
  openPath: string | undefined;
  onOpen(path: string | undefined): void;
}

export function FilesPanel({ openPath, onOpen }: FilesPanelProps): ReactNode {
  const workspace = useWorkspace();
  const [typed, setTyped] = useState("");
  const [expanded, setExpanded] = useState<ReadonlySet<string>>(new Set());
  const [showIgnored, setShowIgnored] = useState(false);
  const [task, setTask] = useState<FileTask>();
  const query = useSettled(typed.trim());
  useEffect(() => restoreEdits(workspace), [workspace]);

  const tree: Tree = {
    openPath,
    expanded,
    showIgnored,
    open: onOpen,
    begin: setTask,
    toggle(folder) {
      const next = new Set(expanded);
      if (!next.delete(folder)) next.add(folder);
      setExpanded(next);
    },
  };
  const created = (path: string): void => {
    const next = new Set(expanded);
    for (let folder = dirName(path); folder; folder = dirName(folder)) next.add(folder);
    setExpanded(next);
    if (task?.type === "file") onOpen(path);
  };
  const moved = (from: string, to?: string): void => {
    moveEdits(workspace, from, to);
    if (openPath && isWithin(openPath, from)) onOpen(to && to + openPath.slice(from.length));
  };

  return (
    <div className="files">
      <div className="pane file-list">
        <div className="toolbar">
          <label className="search">
            <Search />
            <input
              type="search"
              aria-label={t("Search files by name")}
              placeholder={t("Search {folder}", { folder: baseName(workspace.workdir) })}
              autoCapitalize="off"
              autoCorrect="off"
              spellCheck={false}
              value={typed}
              onChange={(event) => setTyped(event.target.value)}
            />
          </label>
          <IconButton
            label={t("Show ignored files")}
            icon={showIgnored ? Eye : EyeOff}
            aria-pressed={showIgnored}
            onClick={() => setShowIgnored(!showIgnored)}
          />
          <IconButton label={t("New file")} icon={FilePlus} onClick={() => setTask({ type: "file", entry: TOP })} />
          <IconButton
            label={t("New folder")}
            icon={FolderPlus}
            onClick={() => setTask({ type: "folder", entry: TOP })}
          />
        </div>
        <div className="panel-body tree">
          <TreeContext value={tree}>
            <UnsavedRows />
            {query ? <MatchRows query={query} /> : <FolderRows path="" />}
          </TreeContext>
        </div>
      </div>
      {openPath && <FileView key={openPath} path={openPath} onBack={() => onOpen(undefined)} />}
      {task && <FileTaskDialog task={task} onCreated={created} onMoved={moved} onClose={() => setTask(undefined)} />}
    </div>
  );
}
