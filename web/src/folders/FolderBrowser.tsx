import "./folders.css";
import { ArrowUp, ChevronRight, Folder, FolderPlus } from "lucide-react";
import { type FormEvent, type ReactNode, useMemo, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { t } from "../i18n/t";
import { Fetched } from "../state/fetched";
import { useFetched } from "../state/useFetched";
import { Field } from "../ui/Field";
import { IconButton } from "../ui/IconButton";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { createFolder, listFolders, listPlaces, stepUp } from "./browse";
import { baseName } from "./paths";

const MAX_RECENT_FOLDERS = 6;

export function FolderBrowser({ start, onChoose }: { start: string; onChoose(path: string): void }): ReactNode {
  const { link } = useSession();
  const agentId = useAgent().agent.id;
  const places = useFetched(useMemo(() => new Fetched(() => listPlaces(link, agentId)), [link, agentId]));
  const [visited, setVisited] = useState(start);
  if (!places.value) return <Pending problem={places.problem} />;
  const { roots, recent } = places.value;
  const path = visited || roots[0] || "";
  return (
    <div className="stack">
      <div className="places">
        {[...new Set([...roots, ...recent.slice(0, MAX_RECENT_FOLDERS)])].map((place) => (
          <button key={place} type="button" className="workdir" title={place} onClick={() => setVisited(place)}>
            <Folder /> <span className="truncate">{baseName(place)}</span>
          </button>
        ))}
      </div>
      <Subfolders key={path} path={path} parent={stepUp(path, roots)} onVisit={setVisited} onChoose={onChoose} />
    </div>
  );
}

interface SubfoldersProps {
  path: string;
  parent: string | undefined;
  onVisit(path: string): void;
  onChoose(path: string): void;
}

function Subfolders({ path, parent, onVisit, onChoose }: SubfoldersProps): ReactNode {
  const { link } = useSession();
  const agentId = useAgent().agent.id;
  const listing = useMemo(() => new Fetched(() => listFolders(link, agentId, path)), [link, agentId, path]);
  const { value, problem } = useFetched(listing);
  const [newName, setNewName] = useState<string>();
  const action = useAction();
  const create = (event: FormEvent): void => {
    event.preventDefault();
    void action.run(async () => onVisit(await createFolder(link, agentId, path, newName?.trim() ?? "")));
  };
  const createButton = (
    <button type="submit" className="button" disabled={action.busy || !newName?.trim()}>
      {t("Create")}
    </button>
  );
  return (
    <>
      <div className="subfolders">
        <div className="subfolders-head">
          <IconButton
            label={t("Parent folder")}
            icon={ArrowUp}
            disabled={!parent}
            onClick={() => parent && onVisit(parent)}
          />
          <code>{path}</code>
          <IconButton label={t("New folder")} icon={FolderPlus} disabled={!value} onClick={() => setNewName("")} />
        </div>
        <div className="subfolders-list">
          {!value && <Pending problem={problem} />}
          {value?.folders.map((folder) => (
            <button key={folder} type="button" className="nav-item" onClick={() => onVisit(folder)}>
              <Folder /> <span className="truncate">{baseName(folder)}</span> <ChevronRight />
            </button>
          ))}
          {value?.folders.length === 0 && <p className="note">{t("No folders in here.")}</p>}
          {value?.truncated && <p className="note">{t("There are more folders than can be listed.")}</p>}
        </div>
      </div>
      {newName !== undefined && (
        <form onSubmit={create}>
          <Field
            label={t("Name of the new folder")}
            value={newName}
            onText={setNewName}
            action={createButton}
            autoFocus
          />
        </form>
      )}
      <Problem text={action.problem} />
      <div className="buttons">
        <button type="button" className="button primary" disabled={!value} onClick={() => onChoose(path)}>
          {t("Use this folder")}
        </button>
      </div>
    </>
  );
}
