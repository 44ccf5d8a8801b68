import type { ReactNode } from "react";
import { useSession } from "../app/context";
import { t } from "../i18n/t";
import { useStore } from "../state/useStore";

/** The state of the link to the gateway. */
export function LinkBadge(): ReactNode {
  const { link } = useSession();
  const linked = useStore(link.status).state === "live";
  const live = !useStore(link.doubted) && linked;
  return (
    <div className={live ? "link-badge live" : "link-badge"} role="status" aria-label={t("Connection")}>
      <span className={live ? "dot online" : "dot busy"} />
      <span className="link-badge-text">{live ? t("Connected") : linked ? t("Checking…") : t("Reconnecting…")}</span>
    </div>
  );
}
