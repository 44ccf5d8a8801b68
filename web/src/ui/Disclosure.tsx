import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";

interface DisclosureProps {
  className: string;
  summary: ReactNode;
  children: ReactNode;
}

/** A collapsed section. Its content enters the DOM only while it is open. */
export function Disclosure({ className, summary, children }: DisclosureProps): ReactNode {
  const [open, setOpen] = useState(false);
  return (
    <details className={`disclosure ${className}`} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        {summary}
        <ChevronRight className="chevron" />
      </summary>
      {open && <div className="disclosure-body">{children}</div>}
    </details>
  );
}
