import "./tabs.css";
import type { KeyboardEvent, ReactNode } from "react";

export interface Tab<Id extends string> {
  id: Id;
  content: ReactNode;
}

interface TabsProps<Id extends string> {
  label: string;
  className: string;
  tabs: Tab<Id>[];
  selected: Id | undefined;
  onSelect(id: Id): void;
}

const STEPS: Record<string, number> = { ArrowLeft: -1, ArrowRight: 1 };

/** A row of tabs: one stop for the Tab key, with the arrow keys moving within it. */
export function Tabs<Id extends string>({ label, className, tabs, selected, onSelect }: TabsProps<Id>): ReactNode {
  const step = (event: KeyboardEvent, from: number): void => {
    const by = STEPS[event.key];
    if (!by) return;
    const to = event.currentTarget.parentElement?.children[(from + by + tabs.length) % tabs.length];
    if (to instanceof HTMLElement) to.focus();
  };
  return (
    <div className={`tabs ${className}`} role="tablist" aria-label={label}>
      {tabs.map(({ id, content }, index) => (
        <button
          key={id}
          type="button"
          role="tab"
          aria-selected={id === selected}
          tabIndex={id === selected ? 0 : -1}
          onClick={() => onSelect(id)}
          onKeyDown={(event) => step(event, index)}
        >
          {content}
        </button>
      ))}
    </div>
  );
}
