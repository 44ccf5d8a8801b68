import { Plus } from "lucide-react";
import { type FormEvent, type ReactNode, useEffect, useRef } from "react";
import { t } from "../i18n/t";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";

interface FormProps {
  title: string;
  onSave(): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** Takes a list's place while one of its things is written. It stays, with all that was typed, if saving fails. */
export function Form({ title, onSave, onClose, children }: FormProps): ReactNode {
  const form = useRef<HTMLFormElement>(null);
  const action = useAction();
  useEffect(() => form.current?.querySelector<HTMLElement>(":is(input, textarea):read-write")?.focus(), []);
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    void action.run(() => onSave().then(onClose));
  };
  return (
    <form ref={form} className="stack" aria-label={title} onSubmit={submit}>
      <h3>{title}</h3>
      {children}
      <Problem text={action.problem} />
      <div className="buttons">
        <button type="button" className="button" onClick={onClose}>
          {t("Cancel")}
        </button>
        <button type="submit" className="button primary" disabled={action.busy}>
          {t("Save")}
        </button>
      </div>
    </form>
  );
}

export function NewButton({ label, onClick }: { label: string; onClick(): void }): ReactNode {
  return (
    <div className="buttons">
      <button type="button" className="button" onClick={onClick}>
        <Plus /> {label}
      </button>
    </div>
  );
}
