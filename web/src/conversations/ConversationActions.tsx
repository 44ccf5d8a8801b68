import { PencilLine, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAgent } from "../app/context";
import { Confirm } from "../ui/Confirm";
import { IconButton } from "../ui/IconButton";
import { NameDialog } from "../ui/NameDialog";
import { MAX_TITLE_LENGTH } from "./list";

export function ConversationActions({ conversationId, title }: { conversationId: string; title: string }): ReactNode {
  const { conversations } = useAgent();
  const [open, setOpen] = useState<"rename" | "delete">();
  const close = (): void => setOpen(undefined);
  return (
    <>
      <IconButton label="Rename conversation" icon={PencilLine} onClick={() => setOpen("rename")} />
      <IconButton label="Delete conversation" icon={Trash2} onClick={() => setOpen("delete")} />
      {open === "rename" && (
        <NameDialog
          title="Rename conversation"
          label="Title"
          verb="Rename"
          initial={title}
          maxLength={MAX_TITLE_LENGTH}
          onName={(name) => conversations.rename(conversationId, name)}
          onClose={close}
        />
      )}
      {open === "delete" && (
        <Confirm
          title="Delete conversation"
          verb="Delete"
          onConfirm={() => conversations.delete(conversationId)}
          onClose={close}
        >
          <strong>{title}</strong> will be deleted from the agent's machine. This cannot be undone.
        </Confirm>
      )}
    </>
  );
}
