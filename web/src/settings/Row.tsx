import { Pencil, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { t } from "../i18n/t";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";

interface RowProps {
  name: string;
  detail?: ReactNode;
  /** Given if the thing can be switched off. */
  on?: boolean;
  onSwitch?(on: boolean): Promise<unknown>;
  onEdit?(): unknown;
  onRemove?(): Promise<unknown>;
  /** More buttons, before Edit. */
  actions?: ReactNode;
  /** Drawn below the line. */
  children?: ReactNode;
}

/** One thing in a list of settings. Removing it takes a second tap. */
export function Row({ name, detail, on, onSwitch, onEdit, onRemove, actions, children }: RowProps): ReactNode {
  const [confirming, setConfirming] = useState(false);
  const action = useAction();
  return (
    <li aria-label={name}>
      <div className="row-line">
        {onSwitch && (
          <label className="check">
            <input
              type="checkbox"
              aria-label={t("Use {name}", { name })}
              checked={on}
              disabled={action.busy}
              onChange={({ target: { checked } }) => action.run(() => onSwitch(checked))}
            />
          </label>
        )}
        <div className="row-name">
          <div className="truncate">{name}</div>
          {detail && <small>{detail}</small>}
        </div>
        {confirming && onRemove ? (
          <>
            <button type="button" className="button" onClick={() => setConfirming(false)}>
              {t("Keep")}
            </button>
            <button type="button" className="button danger" disabled={action.busy} onClick={() => action.run(onRemove)}>
              {t("Remove")}
            </button>
          </>
        ) : (
          <>
            {actions}
            {onEdit && (
              <IconButton
                className="small"
                label={t("Edit {name}", { name })}
                icon={Pencil}
                onClick={() => action.run(async () => onEdit())}
              />
            )}
            {onRemove && (
              <IconButton
                className="small"
                label={t("Remove {name}", { name })}
                icon={Trash2}
                onClick={() => setConfirming(true)}
              />
            )}
          </>
        )}
      </div>
      <Problem text={action.problem} />
      {children}
    </li>
  );
}
