import { ChevronRight, Ellipsis, File, FilePen, Folder, Image } from "lucide-react";
import { createContext, type ReactNode, useMemo, useState } from "react";
import { useProvided } from "../app/context";
import { baseName } from "../folders/paths";
import { t } from "../i18n/t";
import { useStore } from "../state/useStore";
import { revealHidden } from "../tools/arguments";
import { IconButton } from "../ui/IconButton";
import { Pending } from "../ui/Pending";
import { useWatched, useWorkspace } from "../workspace/context";
import { editedPaths, editKey, unsavedEdits } from "./edits";
import type { Entry } from "./entry";
import type { FileTask } from "./FileTaskDialog";
import { FolderEntries, isImage, watchSearch } from "./files";
import { PathLabel } from "./PathLabel";

export interface Tree {
  openPath: string | undefined;
  expanded: ReadonlySet<string>;
  showIgnored: boolean;
  open(path: string): void;
  toggle(folder: string): void;
  begin(task: FileTask): void;
}

export const TreeContext = createContext<Tree | undefined>(undefined);

export function FolderRows({ path }: { path: string }): ReactNode {
  const workspace = useWorkspace();
  const { showIgnored } = useProvided(TreeContext);
  const folder = useMemo(() => new FolderEntries(workspace, path, showIgnored), [workspace, path, showIgnored]);
  const { value, problem } = useWatched(folder);
  if (!value) return <Pending problem={problem} />;
  if (value.entries.length === 0) return <p className="note">{t("This folder is empty.")}</p>;
  return (
    <>
      <ul className="rows">
        {value.entries.map((entry) => (
          <EntryRow key={entry.path} entry={entry}>
            <span className="truncate">{revealHidden(baseName(entry.path))}</span>
          </EntryRow>
        ))}
      </ul>
      {value.truncated && (
        <button type="button" className="button quiet" onClick={() => folder.loadMore()}>
          {t("Show more")}
        </button>
      )}
    </>
  );
}

export function MatchRows({ query }: { query: string }): ReactNode {
  const workspace = useWorkspace();
  const { showIgnored } = useProvided(TreeContext);
  const search = useMemo(() => watchSearch(workspace, query, showIgnored), [workspace, query, showIgnored]);
  const { value, problem } = useWatched(search);
  if (!value) return <Pending problem={problem} />;
  if (value.entries.length === 0) return <p className="note">{t("No file has that in its name.")}</p>;
  return (
    <>
      <ul className="rows" aria-label={t("Matches")}>
        {value.entries.map((entry) => (
          <EntryRow key={entry.path} entry={entry}>
            <PathLabel path={entry.path} />
          </EntryRow>
        ))}
      </ul>
      {value.truncated && <p className="note">{t("There are more matches. Type more of the name.")}</p>}
    </>
  );
}

/** Leads to every edit, also one whose file is gone. */
export function UnsavedRows(): ReactNode {
  const { open } = useProvided(TreeContext);
  useStore(unsavedEdits);
  const paths = editedPaths(useWorkspace());
  if (paths.length === 0) return null;
  return (
    <ul className="rows unsaved-rows" aria-label={t("Not saved")}>
      {paths.map((path) => (
        <li key={path} className="row">
          <button
            type="button"
            className="row-main"
            aria-label={t("Go on editing {path}", { path })}
            onClick={() => open(path)}
          >
            <ChevronRight className="no-chevron" />
            <FilePen />
            <PathLabel path={path} />
            <small>{t("Not saved")}</small>
          </button>
        </li>
      ))}
    </ul>
  );
}

function EntryRow({ entry, children }: { entry: Entry; children: ReactNode }): ReactNode {
  const tree = useProvided(TreeContext);
  const { path, kind, hidden } = entry;
  const unsaved = useStore(unsavedEdits).has(editKey(useWorkspace(), path));
  const [acting, setActing] = useState(false);
  const expanded = kind === "dir" ? tree.expanded.has(path) : undefined;
  const task = (label: string, type: FileTask["type"]): ReactNode => (
    <button
      type="button"
      className="button"
      onClick={() => {
        setActing(false);
        tree.begin({ type, entry });
      }}
    >
      {label}
    </button>
  );
  return (
    <li>
      <div className={hidden ? "row muted" : "row"}>
        <button
          type="button"
          className="row-main"
          aria-expanded={expanded}
          aria-current={path === tree.openPath || undefined}
          onClick={() => (kind === "dir" ? tree.toggle(path) : tree.open(path))}
        >
          <ChevronRight className={kind === "dir" ? "chevron" : "no-chevron"} />
          {kind === "dir" ? <Folder className="folder-icon" /> : isImage(path) ? <Image /> : <File />}
          {children}
          {unsaved && <span className="dot working" role="img" aria-label={t("Not saved")} />}
        </button>
        <IconButton
          className="small row-more"
          label={t("Actions for {path}", { path })}
          icon={Ellipsis}
          aria-expanded={acting}
          onClick={() => setActing(!acting)}
        />
      </div>
      {acting && (
        <div className="buttons row-actions">
          {kind === "dir" && task(t("New file"), "file")}
          {kind === "dir" && task(t("New folder"), "folder")}
          {task(t("Rename"), "rename")}
          {task(t("Delete"), "delete")}
        </div>
      )}
      {expanded && (
        <div className="subtree">
          <FolderRows path={path} />
        </div>
      )}
    </li>
  );
}
