import { RefreshCw } from "lucide-react";
import type { ReactNode } from "react";
import { useSession } from "../app/context";
import { t } from "../i18n/t";
import { useStore } from "../state/useStore";

/** Shows while a new release waits for the page to be idle. */
export function ReleaseButton(): ReactNode {
  if (!useStore(useSession().release.outdated)) return null;
  return (
    <button
      type="button"
      className="button"
      title={t("Reload to use the new release")}
      onClick={() => location.reload()}
    >
      <RefreshCw /> {t("Update")}
    </button>
  );
}
