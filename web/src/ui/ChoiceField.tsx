import { type ReactNode, useId } from "react";

interface ChoiceFieldProps {
  label: string;
  value: string | number;
  choices: [value: string | number, text: string][];
  onChoose(value: string): void;
}

/** A labelled choice of one among a few. */
export function ChoiceField({ label, value, choices, onChoose }: ChoiceFieldProps): ReactNode {
  const id = useId();
  return (
    <div className="field">
      <label htmlFor={id}>{label}</label>
      <select id={id} value={value} onChange={(event) => onChoose(event.target.value)}>
        {choices.map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
    </div>
  );
}
