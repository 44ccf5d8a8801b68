import { Smartphone } from "lucide-react";
import { lazy, type ReactNode } from "react";
import { t } from "../i18n/t";
import { InboxPage } from "../inbox/InboxPage";
import { useScope } from "../signin/Needs";
import { Lazy } from "../ui/Lazy";
import { type PageName, pageHash } from "./route";

// The inbox comes with the page, so that it opens when the network has gone.
const AccessPage = lazy(() => import("../access/AccessPage"));

/** A page that belongs to no one agent. */
export function GatewayPage({ page }: { page: PageName }): ReactNode {
  return <Lazy key={page}>{page === "inbox" ? <InboxPage /> : <AccessPage page={page} />}</Lazy>;
}

export function AccessLink(): ReactNode {
  return (
    <a className="nav-item" href={pageHash(useScope("admin") ? "devices" : "device")}>
      <Smartphone /> {t("Devices and access")}
    </a>
  );
}
