import { asNumber, asObjects, asString } from "../state/json";

/** A file that the agent has staged for a message. */
export interface Attachment {
  relativePath: string;
  absolutePath: string;
  fileName: string;
  kind: string;
  sizeBytes: number;
}

/** The gateway's own events spell the keys in snake case. */
export function readAttachments(value: unknown): Attachment[] {
  return asObjects(value).map((file) => ({
    relativePath: asString(file.relativePath ?? file.relative_path),
    absolutePath: asString(file.absolutePath ?? file.absolute_path),
    fileName: asString(file.fileName ?? file.file_name),
    kind: asString(file.kind),
    sizeBytes: Math.trunc(asNumber(file.sizeBytes ?? file.size_bytes)),
  }));
}
