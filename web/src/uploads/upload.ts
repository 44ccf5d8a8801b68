import { t } from "../i18n/t";
import { asObject, asString, parseJson } from "../state/json";
import { type Attachment, readAttachments } from "./attachment";

export interface UploadRequest {
  agentId: string;
  workdir: string;
  file: File;
  signal: AbortSignal;
  onProgress(fraction: number): void;
}

/** Stages a file on an agent's machine, or rejects with the reason. */
export type Upload = (request: UploadRequest) => Promise<Attachment>;

/** Uploads through the gateway that served the page. It takes XMLHttpRequest, since fetch reports no progress. */
export function uploadToGateway(pageUrl: string, token: string): Upload {
  return async ({ agentId, workdir, file, signal, onProgress }) => {
    const url = new URL("api/files/import", pageUrl);
    url.searchParams.set("agent_id", agentId);
    const form = new FormData();
    form.set("workdir", workdir);
    form.set("files", file);
    const request = new XMLHttpRequest();
    request.open("POST", url);
    request.setRequestHeader("Authorization", `Bearer ${token}`);
    request.upload.onprogress = ({ loaded, total }) => total > 0 && onProgress(loaded / total);
    signal.addEventListener("abort", () => request.abort());
    await new Promise((resolve) => {
      request.onloadend = resolve;
      request.send(form);
    });
    return readUploadReply(request.status, request.responseText);
  };
}

export function readUploadReply(status: number, body: string): Attachment {
  const { files, skipped, error } = asObject(parseJson(body));
  const [staged] = readAttachments(files);
  if (staged) return staged;
  const reason = asString(error) || (Array.isArray(skipped) ? asString(skipped[0]) : "");
  throw new Error(
    reason || (status === 0 ? t("The connection was lost.") : t("The upload failed with status {status}.", { status })),
  );
}
