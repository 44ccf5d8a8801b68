import { BellOff } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { pageHash } from "../app/route";
import { t } from "../i18n/t";
import { notificationStanding, type Standing } from "./notifications";

/** Leads to the notifications' page, unless they are on. */
export function NotificationsHint(): ReactNode {
  const [standing, setStanding] = useState<Standing>("on");
  useEffect(() => void notificationStanding().then(setStanding), []);
  if (standing === "on") return null;
  return (
    <a className="nav-item" href={pageHash("device")}>
      <BellOff className="muted" />
      <span className="muted">
        {standing === "insecure" ? t("Notifications need HTTPS.") : t("Notifications are off on this device.")}
      </span>
    </a>
  );
}
