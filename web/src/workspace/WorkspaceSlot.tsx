import { PanelRight } from "lucide-react";
import { lazy, type ReactNode, useEffect, useState } from "react";
import { useSession } from "../app/context";
import { navigate, usePanelCoversChat, useRoute } from "../app/navigation";
import type { Panel } from "../app/route";
import { t } from "../i18n/t";
import { Lazy } from "../ui/Lazy";
import { usePanels } from "./panels";

const WorkspacePanels = lazy(async () => ({ default: (await import("./WorkspacePanels")).WorkspacePanels }));

const PANEL_KEY = "panel";

/** Opens the workspace at the panel that was used last, or closes it. */
export function WorkspaceButton(): ReactNode {
  const { storage } = useSession();
  const route = useRoute();
  const panels = usePanels();
  if (panels.length === 0) return null;
  const toggle = (): void => {
    const last = panels.find((panel) => panel === storage.get(PANEL_KEY)) ?? panels[0];
    navigate({ ...route, panel: route.panel ? undefined : last });
  };
  return (
    <button type="button" className="button workspace-button" aria-expanded={Boolean(route.panel)} onClick={toggle}>
      <PanelRight /> <span>{t("Workspace")}</span>
    </button>
  );
}

/** Loads the workspace when it is first opened. Closing only hides it, so that it opens again as it was. */
export function WorkspaceSlot({ panel: asked }: { panel: Panel | undefined }): ReactNode {
  const panels = usePanels();
  const panel = asked && (panels.includes(asked) ? asked : panels[0]);
  const { storage } = useSession();
  const [last, setLast] = useState(panel);
  const [wide, setWide] = useState(false);
  const alone = usePanelCoversChat() || wide;
  if (panel && panel !== last) setLast(panel);
  useEffect(() => {
    if (panel) storage.set(PANEL_KEY, panel);
  }, [panel, storage]);
  if (!last) return null;
  return (
    <section
      className={wide ? "workspace wide" : "workspace"}
      role={alone ? "main" : "complementary"}
      aria-label={t("Workspace")}
      hidden={!panel}
    >
      {alone && <h1 className="visually-hidden">{t("Workspace")}</h1>}
      <Lazy>
        <WorkspacePanels panel={last} open={panel !== undefined} wide={wide} onWide={setWide} />
      </Lazy>
    </section>
  );
}
