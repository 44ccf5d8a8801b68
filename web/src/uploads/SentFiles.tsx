import "./uploads.css";
import { FileText, Image } from "lucide-react";
import { type ReactNode, use, useMemo, useState } from "react";
import { SessionContext, useAgent, useSession } from "../app/context";
import { useWorkdir } from "../folders/useWorkdir";
import { t } from "../i18n/t";
import { askAgent } from "../link/requests";
import { Fetched } from "../state/fetched";
import { useFetched } from "../state/useFetched";
import { Dialog } from "../ui/Dialog";
import { formatSize } from "../ui/format";
import { Pending } from "../ui/Pending";
import type { Attachment } from "./attachment";

/** The files that went with a message. An image opens on request, unless the page is a share or may only watch. */
export function SentFiles({ files }: { files: Attachment[] }): ReactNode {
  const canOpen = use(SessionContext)?.link.scopes.value.has("write");
  const [opened, setOpened] = useState<Attachment>();
  return (
    <>
      <ul className="attachments" aria-label={t("Attached files")}>
        {files.map((file) => (
          <li key={file.relativePath}>
            {canOpen && file.kind === "image" ? (
              <button type="button" className="attachment" onClick={() => setOpened(file)}>
                <Label file={file} />
              </button>
            ) : (
              <span className="attachment">
                <Label file={file} />
              </span>
            )}
          </li>
        ))}
      </ul>
      {opened && (
        <Dialog title={opened.fileName} onClose={() => setOpened(undefined)}>
          <StagedImage file={opened} />
        </Dialog>
      )}
    </>
  );
}

function Label({ file }: { file: Attachment }): ReactNode {
  return (
    <>
      {file.kind === "image" ? <Image /> : <FileText />}
      <span className="attachment-text">
        <span className="truncate">{file.fileName}</span>
        <small>{formatSize(file.sizeBytes)}</small>
      </span>
    </>
  );
}

function StagedImage({ file: { absolutePath, fileName } }: { file: Attachment }): ReactNode {
  const { link } = useSession();
  const agentId = useAgent().agent.id;
  const workdir = useWorkdir();
  const image = useMemo(() => {
    const request = { case: "uploadedImagePreview", value: { workdir, absolutePath } } as const;
    return new Fetched(() => askAgent(link, agentId, request, "uploadedImagePreviewResp"));
  }, [link, agentId, workdir, absolutePath]);
  const { value, problem } = useFetched(image);
  if (!value) return <Pending problem={problem} />;
  return <img className="staged-image" src={`data:${value.mimeType};base64,${value.data}`} alt={fileName} />;
}
