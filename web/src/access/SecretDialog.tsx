import type { ReactNode } from "react";
import { t } from "../i18n/t";
import { CodeBlock } from "../markdown/CodeBlock";
import { Dialog } from "../ui/Dialog";

interface SecretDialogProps {
  title: string;
  /** Each is a sentence and the text to copy. */
  parts: [string, string][];
  onClose(): void;
}

export function SecretDialog({ title, parts, onClose }: SecretDialogProps): ReactNode {
  return (
    <Dialog title={title} onClose={onClose}>
      <div className="stack access-secret">
        {parts.map(([sentence, code]) => (
          <div key={sentence} className="stack">
            <p>{sentence}</p>
            <CodeBlock language="" code={code} />
          </div>
        ))}
        <p className="muted">{t("Copy it now. The gateway keeps only a hash, and cannot show it again.")}</p>
      </div>
    </Dialog>
  );
}
