import { Smartphone } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { t } from "../i18n/t";
import { useScope } from "../signin/Needs";
import { Lazy } from "../ui/Lazy";
import { type PageName, pageHash } from "./route";

const InboxPage = lazy(() => import("../inbox/InboxPage"));
const AccessPage = lazy(() => import("../access/AccessPage"));

/** A page that belongs to no one agent. */
export function GatewayPage({ page }: { page: PageName }): ReactNode {
  return <Lazy>{page === "inbox" ? <InboxPage /> : <AccessPage page={page} />}</Lazy>;
}

export function AccessLink(): ReactNode {
  return (
    <a className="nav-item" href={pageHash(useScope("admin") ? "devices" : "device")}>
      <Smartphone /> {t("Devices and access")}
    </a>
  );
}
