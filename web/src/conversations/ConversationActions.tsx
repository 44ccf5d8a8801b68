import { Ellipsis } from "lucide-react";
import { lazy, type ReactNode, useState } from "react";
import type { ConversationSummary } from "../gen/patchbay/v2/history_pb";
import { t } from "../i18n/t";
import { IconButton } from "../ui/IconButton";
import { Lazy } from "../ui/Lazy";

const ConversationMenu = lazy(async () => ({ default: (await import("./ConversationMenu")).ConversationMenu }));

export function ConversationActions({ summary }: { summary: ConversationSummary }): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <>
      <IconButton
        label={t("Conversation actions")}
        icon={Ellipsis}
        aria-haspopup="dialog"
        onClick={() => setOpen(true)}
      />
      {open && (
        <Lazy overlay>
          <ConversationMenu summary={summary} onClose={() => setOpen(false)} />
        </Lazy>
      )}
    </>
  );
}
