import type { ReactNode } from "react";
import { t } from "../i18n/t";
import { Dialog } from "./Dialog";
import { Problem } from "./Problem";
import { useAction } from "./useAction";

interface ConfirmProps {
  title: string;
  verb: string;
  onConfirm(): Promise<unknown>;
  onClose(): void;
  children: ReactNode;
}

/** Asks before something that cannot be undone. It stays open if that fails. */
export function Confirm({ title, verb, onConfirm, onClose, children }: ConfirmProps): ReactNode {
  const action = useAction();
  const confirm = (): void => void action.run(() => onConfirm().then(onClose));
  return (
    <Dialog title={title} onClose={onClose}>
      <div className="stack">
        <p>{children}</p>
        <Problem text={action.problem} />
        <div className="buttons">
          <button type="button" className="button" onClick={onClose}>
            {t("Cancel")}
          </button>
          <button type="button" className="button danger" disabled={action.busy} onClick={confirm}>
            {verb}
          </button>
        </div>
      </div>
    </Dialog>
  );
}

/** Asks before what has been typed is thrown away. */
export function ConfirmDrop(props: Pick<ConfirmProps, "onConfirm" | "onClose">): ReactNode {
  return (
    <Confirm title={t("Drop your edits?")} verb={t("Drop my edits")} {...props}>
      {t("What you have typed since the last save is lost.")}
    </Confirm>
  );
}
