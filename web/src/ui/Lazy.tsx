import { type ReactNode, Suspense } from "react";
import { t } from "../i18n/t";
import { Boundary } from "./Boundary";
import { Pending } from "./Pending";
import { Problem } from "./Problem";

interface LazyProps {
  /** The part is a dialog, so nothing in the page makes room for it. */
  overlay?: boolean;
  children: ReactNode;
}

/** Holds a part of the page whose code is fetched on first use. That fails offline, or after an upgrade. */
export function Lazy({ overlay, children }: LazyProps): ReactNode {
  const failed = (
    <div className={overlay ? "pending stack afloat card" : "pending stack"}>
      <Problem text={t("This part of the page could not be loaded.")} />
      <button type="button" className="button" onClick={() => location.reload()}>
        {t("Reload")}
      </button>
    </div>
  );
  return (
    <Boundary fallback={failed}>
      <Suspense
        fallback={
          overlay ? (
            <div className="afloat card">
              <Pending />
            </div>
          ) : (
            <Pending />
          )
        }
      >
        {children}
      </Suspense>
    </Boundary>
  );
}
