import { type ComponentProps, type ReactNode, useId } from "react";

interface LongFieldProps extends ComponentProps<"textarea"> {
  label: string;
  onText(text: string): void;
}

/** A labelled text of several lines. */
export function LongField({ label, onText, ...area }: LongFieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <textarea id={id} rows={5} onChange={(event) => onText(event.target.value)} {...area} />
    </div>
  );
}
