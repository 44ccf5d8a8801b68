import { Plug } from "lucide-react";
import type { ReactNode } from "react";
import { t } from "../i18n/t";
import { Hero } from "../ui/Hero";
import { AcpHelp } from "./AcpHelp";
import { EndpointForm } from "./EndpointForm";

export function SetupCard(): ReactNode {
  return (
    <Hero icon={Plug} title={t("Add an engine to start")}>
      <p className="muted">
        {t("The agent is connected, but has nothing to answer with yet. Either of these will do.")}
      </p>
      <div className="setup">
        <div className="card">
          <h3>{t("Use a coding agent")}</h3>
          <AcpHelp />
        </div>
        <div className="card">
          <h3>{t("Use an OpenAI-compatible endpoint")}</h3>
          <EndpointForm />
        </div>
      </div>
    </Hero>
  );
}
