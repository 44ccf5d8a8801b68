import type { ReactNode } from "react";

/** A box that may scroll. It takes the focus, so that a keyboard can scroll it too. */
export function Scrollable({ className, children }: { className: string; children: ReactNode }): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari does not make scrolling boxes focusable by itself
    <div className={`scrollable ${className}`} tabIndex={0}>
      {children}
    </div>
  );
}
