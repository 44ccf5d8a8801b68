import { X } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { t } from "../i18n/t";
import { IconButton } from "./IconButton";

interface DialogProps {
  title: string;
  className?: string;
  onClose(): void;
  children: ReactNode;
}

/** A modal that is open for as long as it is mounted. It starts with the focus on its first input. */
export function Dialog({ title, className = "", onClose, children }: DialogProps): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement;
    dialog.current?.showModal();
    dialog.current?.querySelector("input")?.select();
    dialog.current?.querySelector("input")?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, []);
  // Escape and a phone's Back close it whatever the page does, but its owner may want to ask first.
  const closed = (): void => {
    if (dialog.current?.open) return;
    dialog.current?.showModal();
    onClose();
  };
  return (
    <dialog ref={dialog} className={`dialog ${className}`} aria-label={title} onClose={closed}>
      <div className="dialog-head">
        <h2>{title}</h2>
        <IconButton label={t("Close")} icon={X} onClick={onClose} />
      </div>
      {children}
    </dialog>
  );
}
