import { type ReactNode, Suspense } from "react";
import { Boundary } from "./Boundary";
import { Pending } from "./Pending";
import { Problem } from "./Problem";

/** Holds a part of the page whose code is fetched on first use. That fails offline, or after an upgrade. */
export function Lazy({ children }: { children: ReactNode }): ReactNode {
  const failed = (
    <div className="pending stack">
      <Problem text="This part of the page could not be loaded." />
      <button type="button" className="button" onClick={() => location.reload()}>
        Reload
      </button>
    </div>
  );
  return (
    <Boundary fallback={failed}>
      <Suspense fallback={<Pending />}>{children}</Suspense>
    </Boundary>
  );
}
