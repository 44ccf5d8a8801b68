import "./uploads.css";
import { CircleAlert, FileText, Paperclip, RotateCcw, X } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { DraftFile } from "../composer/draft";
import { t } from "../i18n/t";
import { formatSize } from "../ui/format";
import { IconButton } from "../ui/IconButton";

export function AttachButton({ onFiles }: { onFiles(files: File[]): void }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <IconButton
        className="round attach"
        label={t("Attach files")}
        icon={Paperclip}
        onClick={() => input.current?.click()}
      />
      <input
        ref={input}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          onFiles([...(target.files ?? [])]);
          // Picking the same file again is then a change too.
          target.value = "";
        }}
      />
    </>
  );
}

interface DraftFilesProps {
  files: DraftFile[];
  onRetry(id: string): void;
  onRemove(id: string): void;
}

/** The files that will go with the next message, each with how far it has got. */
export function DraftFiles({ files, onRetry, onRemove }: DraftFilesProps): ReactNode {
  if (files.length === 0) return null;
  return (
    <ul className="attachments" aria-label={t("Files to send")}>
      {files.map((file) => (
        <li key={file.id} className={`attachment ${file.state}`}>
          {file.state === "failed" ? <CircleAlert /> : <Thumbnail source={file.source} />}
          <span className="attachment-text">
            <span className="truncate">{file.name}</span>
            {file.state === "uploading" && (
              <progress aria-label={t("Uploading {name}", { name: file.name })} value={file.progress} />
            )}
            {file.state === "staged" && <small>{formatSize(file.attachment.sizeBytes)}</small>}
            {file.state === "failed" && <small role="alert">{file.problem}</small>}
          </span>
          {file.state === "failed" && (
            <IconButton
              className="small"
              label={t("Retry {name}", { name: file.name })}
              icon={RotateCcw}
              onClick={() => onRetry(file.id)}
            />
          )}
          <IconButton
            className="small"
            label={t("Remove {name}", { name: file.name })}
            icon={X}
            onClick={() => onRemove(file.id)}
          />
        </li>
      ))}
    </ul>
  );
}

function Thumbnail({ source }: { source: File | undefined }): ReactNode {
  const [url, setUrl] = useState("");
  useEffect(() => {
    // A blob address has the page's origin, so an SVG opened from it could run its scripts here.
    if (!source || !/^image\/(png|jpeg|gif|webp)$/.test(source.type)) return;
    const made = URL.createObjectURL(source);
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [source]);
  return url ? <img src={url} alt="" onError={() => setUrl("")} /> : <FileText />;
}
