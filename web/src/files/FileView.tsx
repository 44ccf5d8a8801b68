import { ArrowLeft, FileWarning, TriangleAlert } from "lucide-react";
import { lazy, type ReactNode, useMemo, useState } from "react";
import { t } from "../i18n/t";
import { useStoreNow } from "../state/useStore";
import { ConfirmDrop } from "../ui/Confirm";
import { formatSize } from "../ui/format";
import { Hero } from "../ui/Hero";
import { IconButton } from "../ui/IconButton";
import { Lazy } from "../ui/Lazy";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { useWatched, useWorkspace } from "../workspace/context";
import { unsavedEdits } from "./edits";
import { isImage, watchImage } from "./files";
import { PathLabel } from "./PathLabel";
import { TextFile } from "./textFile";

const Editor = lazy(async () => ({ default: (await import("./Editor")).Editor }));

interface FileProps {
  path: string;
  onBack(): void;
}

export function FileView(props: FileProps): ReactNode {
  return (
    <section className="pane file-view" aria-label={props.path}>
      {isImage(props.path) ? <ImageView {...props} /> : <TextView {...props} />}
    </section>
  );
}

function FileBar({ path, onBack, children }: FileProps & { children: ReactNode }): ReactNode {
  return (
    <div className="toolbar">
      <IconButton label={t("Back to the files")} icon={ArrowLeft} onClick={onBack} />
      <PathLabel path={path} />
      <div className="buttons file-buttons">{children}</div>
    </div>
  );
}

function Unshown({ problem }: { problem: string }): ReactNode {
  if (!problem) return <Pending />;
  return (
    <Hero icon={FileWarning} title={t("This file cannot be shown")}>
      <p className="muted">{problem}</p>
    </Hero>
  );
}

function ImageView({ path, onBack }: FileProps): ReactNode {
  const workspace = useWorkspace();
  const { value, problem } = useWatched(useMemo(() => watchImage(workspace, path), [workspace, path]));
  const [brokenUrl, setBrokenUrl] = useState("");
  return (
    <>
      <FileBar path={path} onBack={onBack}>
        {value && <small>{formatSize(value.sizeBytes)}</small>}
      </FileBar>
      {value && value.url !== brokenUrl ? (
        <div className="image-view">
          <img src={value.url} alt={path} onError={() => setBrokenUrl(value.url)} />
        </div>
      ) : (
        <Unshown problem={value ? t("It is not an image that this browser can read.") : problem} />
      )}
    </>
  );
}

function TextView({ path, onBack }: FileProps): ReactNode {
  const workspace = useWorkspace();
  const file = useMemo(() => new TextFile(workspace, path), [workspace, path]);
  const { value: onDisk, problem } = useWatched(file);
  const edit = useStoreNow(unsavedEdits).get(file.key);
  const action = useAction();
  const [reverting, setReverting] = useState(false);
  const shown = edit?.base ?? onDisk;
  const conflict = edit && !action.busy && (onDisk ? onDisk.hash !== edit.base.hash : problem !== "" && file.refused);
  const save = (): void => void (action.busy || action.run(() => file.save()));
  const revert = (): Promise<void> => action.run(async () => file.revert());

  return (
    <>
      <FileBar path={path} onBack={onBack}>
        {edit && !conflict && (
          <>
            <button type="button" className="button quiet" disabled={action.busy} onClick={() => setReverting(true)}>
              {t("Revert")}
            </button>
            <button type="button" className="button primary" disabled={action.busy} onClick={save}>
              {t("Save")}
            </button>
          </>
        )}
      </FileBar>
      {conflict && (
        <div className="notice banner conflict" role="alert">
          <TriangleAlert />
          <span>
            {onDisk ? t("This file has changed on the agent's machine since you began to edit it.") : problem}
          </span>
          <div className="buttons">
            <button type="button" className="button" onClick={revert}>
              {t("Drop my edits")}
            </button>
            <button type="button" className="button" onClick={() => action.run(() => file.overwrite())}>
              {t("Save mine anyway")}
            </button>
          </div>
        </div>
      )}
      <Problem text={edit ? action.problem : ""} />
      {edit?.stored === false && (
        <p className="note">{t("This edit is too large to outlast the page. Save it before you leave.")}</p>
      )}
      {reverting && <ConfirmDrop onConfirm={revert} onClose={() => setReverting(false)} />}
      {shown ? (
        <Lazy>
          <Editor path={path} text={edit?.text ?? shown.text} onText={(text) => file.edit(text, shown)} onSave={save} />
        </Lazy>
      ) : (
        <Unshown problem={problem} />
      )}
    </>
  );
}
