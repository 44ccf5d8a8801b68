import "./access.css";
import type { ReactNode } from "react";
import { Page } from "../app/Layout";
import { type PageName, pageHash } from "../app/route";
import { t } from "../i18n/t";
import { DevicePane } from "../pwa/DevicePane";
import { useScope } from "../signin/Needs";
import { AgentsPane } from "./AgentsPane";
import { TokensPane } from "./TokensPane";

const TABS: [PageName, string][] = [
  ["device", t("This device")],
  ["devices", t("Devices")],
  ["tokens", t("Tokens")],
  ["machines", t("Agents")],
];

/** What belongs to the gateway and not to one agent: who may come in, and how this browser is told of news. */
export default function AccessPage({ page: asked }: { page: PageName }): ReactNode {
  const admin = useScope("admin");
  const page = admin ? asked : "device";
  return (
    <Page title={t("Devices and access")}>
      <div className="access">
        {admin && (
          <nav className="access-tabs" aria-label={t("Devices and access")}>
            {TABS.map(([name, label]) => (
              <a key={name} href={pageHash(name)} aria-current={name === page ? "page" : undefined}>
                {label}
              </a>
            ))}
          </nav>
        )}
        {page === "device" && <DevicePane />}
        {(page === "devices" || page === "tokens") && <TokensPane key={page} devices={page === "devices"} />}
        {page === "machines" && <AgentsPane />}
        {!admin && <p className="muted">{t("Managing devices, tokens and agents takes the admin scope.")}</p>}
      </div>
    </Page>
  );
}
