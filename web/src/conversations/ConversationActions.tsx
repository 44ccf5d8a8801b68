import { PencilLine, Trash2 } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import { useAgent } from "../app/context";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { MAX_TITLE_LENGTH } from "./list";

interface Target {
  conversationId: string;
  title: string;
}

export function ConversationActions(target: Target): ReactNode {
  const [open, setOpen] = useState<"rename" | "delete">();
  const close = (): void => setOpen(undefined);
  return (
    <>
      <IconButton label="Rename conversation" icon={PencilLine} onClick={() => setOpen("rename")} />
      <IconButton label="Delete conversation" icon={Trash2} onClick={() => setOpen("delete")} />
      {open === "rename" && <RenameDialog {...target} onClose={close} />}
      {open === "delete" && <DeleteDialog {...target} onClose={close} />}
    </>
  );
}

function RenameDialog({ conversationId, title, onClose }: Target & { onClose(): void }): ReactNode {
  const { conversations } = useAgent();
  const [text, setText] = useState(title);
  const action = useAction();
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    void action.run(() => conversations.rename(conversationId, text.trim()).then(onClose));
  };
  return (
    <Dialog title="Rename conversation" onClose={onClose}>
      <form className="stack" onSubmit={submit}>
        <Field label="Title" value={text} onText={setText} maxLength={MAX_TITLE_LENGTH} />
        <Problem text={action.problem} />
        <div className="buttons">
          <button type="button" className="button" onClick={onClose}>
            Cancel
          </button>
          <button type="submit" className="button primary" disabled={action.busy || !text.trim()}>
            Rename
          </button>
        </div>
      </form>
    </Dialog>
  );
}

function DeleteDialog({ conversationId, title, onClose }: Target & { onClose(): void }): ReactNode {
  const { conversations } = useAgent();
  const action = useAction();
  const remove = (): void => void action.run(() => conversations.delete(conversationId).then(onClose));
  return (
    <Dialog title="Delete conversation" onClose={onClose}>
      <div className="stack">
        <p>
          <strong>{title}</strong> will be deleted from the agent's machine. This cannot be undone.
        </p>
        <Problem text={action.problem} />
        <div className="buttons">
          <button type="button" className="button" onClick={onClose}>
            Cancel
          </button>
          <button type="button" className="button danger" disabled={action.busy} onClick={remove}>
            Delete
          </button>
        </div>
      </div>
    </Dialog>
  );
}
