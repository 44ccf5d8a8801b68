import type { ReactNode } from "react";
import { t } from "../i18n/t";
import { Problem } from "./Problem";
import { Spinner } from "./Spinner";

/** Stands in for what has not arrived: a spinner, or the reason. */
export function Pending({ problem = "" }: { problem?: string }): ReactNode {
  return (
    <div className="pending">
      {problem ? (
        <Problem text={problem} />
      ) : (
        <p className="progress">
          <Spinner /> {t("Loading…")}
        </p>
      )}
    </div>
  );
}
