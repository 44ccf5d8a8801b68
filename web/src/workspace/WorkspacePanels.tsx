import "./workspace.css";
import {
  Files,
  GitBranch,
  Globe,
  type LucideIcon,
  Maximize2,
  Minimize2,
  SquareTerminal,
  Unplug,
  X,
} from "lucide-react";
import { lazy, type ReactNode, useEffect, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { navigate, redirect, useRoute } from "../app/navigation";
import type { Panel } from "../app/route";
import { FilesPanel } from "../files/FilesPanel";
import { useWorkdir } from "../folders/useWorkdir";
import { t } from "../i18n/t";
import { PreviewsPanel } from "../previews/PreviewsPanel";
import { Needs } from "../signin/Needs";
import { ShownContext } from "../state/useFetched";
import { useStore } from "../state/useStore";
import { IconButton } from "../ui/IconButton";
import { Lazy } from "../ui/Lazy";
import { Tabs } from "../ui/Tabs";
import { WorkspaceContext } from "./context";
import { usePanels } from "./panels";
import { Workspace } from "./workspace";

const GitPanel = lazy(async () => ({ default: (await import("../git/GitPanel")).GitPanel }));
const TerminalPanel = lazy(async () => ({ default: (await import("../terminal/TerminalPanel")).TerminalPanel }));

const TABS: Record<Panel, { name: string; icon: LucideIcon }> = {
  files: { name: t("Files"), icon: Files },
  git: { name: "Git", icon: GitBranch },
  terminal: { name: t("Terminal"), icon: SquareTerminal },
  previews: { name: t("Previews"), icon: Globe },
};

interface WorkspacePanelsProps {
  panel: Panel;
  open: boolean;
  wide: boolean;
  onWide(wide: boolean): void;
}

export function WorkspacePanels({ panel, open, wide, onWide }: WorkspacePanelsProps): ReactNode {
  const { agent, chooseFolder } = useAgent();
  const live = useStore(useSession().link.status).state === "live";
  const route = useRoute();
  const workdir = useWorkdir();
  const select = (next: Panel): void => redirect({ ...route, panel: next });
  const tabs = usePanels().map((id) => {
    const { name, icon: Icon } = TABS[id];
    return {
      id,
      content: (
        <>
          <Icon /> {name}
        </>
      ),
    };
  });
  return (
    <>
      <div className="workspace-head">
        <Tabs label={t("Workspace")} className="panel-tabs" tabs={tabs} selected={panel} onSelect={select} />
        <IconButton
          className="widen"
          label={wide ? t("Show the chat too") : t("Fill the page")}
          icon={wide ? Minimize2 : Maximize2}
          onClick={() => onWide(!wide)}
        />
        <IconButton label={t("Close workspace")} icon={X} onClick={() => navigate({ ...route, panel: undefined })} />
      </div>
      {!(live && agent.online) && (
        <p className="notice banner" role="status">
          <Unplug />
          <span>
            {live
              ? t("{name} is offline. This catches up when it is back.", { name: agent.name })
              : t("The connection is lost. This catches up when it is back.")}
          </span>
        </p>
      )}
      {workdir ? (
        <FolderPanels key={workdir} workdir={workdir} shown={open ? panel : undefined} onSelect={select} />
      ) : (
        <div className="pending">
          <Needs scope="write" otherwise={<p className="muted">{t("Open a conversation to work in its folder.")}</p>}>
            <button type="button" className="button" onClick={chooseFolder}>
              {t("Choose a folder")}
            </button>
          </Needs>
        </div>
      )}
    </>
  );
}

interface FolderPanelsProps {
  workdir: string;
  shown: Panel | undefined;
  onSelect(panel: Panel): void;
}

/** A panel stays mounted once it has been seen, so that it keeps its place; hidden, it fetches nothing. */
function FolderPanels({ workdir, shown, onSelect }: FolderPanelsProps): ReactNode {
  const { link, storage } = useSession();
  const { agent } = useAgent();
  const [workspace] = useState(() => new Workspace(link, agent.id, workdir, storage));
  const [seen, setSeen] = useState<Panel[]>([]);
  const [openPath, setOpenPath] = useState<string>();
  useEffect(() => workspace.start(), [workspace]);
  if (shown && !seen.includes(shown)) setSeen([...seen, shown]);

  const openFile = (path: string): void => {
    setOpenPath(path);
    onSelect("files");
  };
  const panels: Record<Panel, ReactNode> = {
    files: <FilesPanel openPath={openPath} onOpen={setOpenPath} />,
    git: <GitPanel onOpenFile={openFile} />,
    terminal: <TerminalPanel />,
    previews: <PreviewsPanel />,
  };
  return (
    <WorkspaceContext value={workspace}>
      {seen.map((panel) => (
        <div key={panel} className="panel" role="tabpanel" aria-label={TABS[panel].name} hidden={panel !== shown}>
          <ShownContext value={panel === shown}>
            <Lazy>{panels[panel]}</Lazy>
          </ShownContext>
        </div>
      ))}
    </WorkspaceContext>
  );
}
