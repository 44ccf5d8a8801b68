import { type FormEvent, type ReactNode, useState } from "react";
import { t } from "../i18n/t";
import { Dialog } from "./Dialog";
import { Field } from "./Field";
import { Problem } from "./Problem";
import { useAction } from "./useAction";

interface NameDialogProps {
  title: string;
  label: string;
  verb: string;
  initial?: string;
  hint?: string;
  maxLength?: number;
  onName(name: string): Promise<unknown>;
  onClose(): void;
}

/** Asks for one line of text. It stays open if that text is refused. */
export function NameDialog({ title, verb, initial = "", onName, onClose, ...field }: NameDialogProps): ReactNode {
  const [text, setText] = useState(initial);
  const action = useAction();
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    void action.run(() => onName(text.trim()).then(onClose));
  };
  return (
    <Dialog title={title} onClose={onClose}>
      <form className="stack" onSubmit={submit}>
        <Field {...field} value={text} onText={setText} />
        <Problem text={action.problem} />
        <div className="buttons">
          <button type="button" className="button" onClick={onClose}>
            {t("Cancel")}
          </button>
          <button type="submit" className="button primary" disabled={action.busy || !text.trim()}>
            {verb}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
