import { type ReactNode, useId } from "react";
import { useSession } from "../app/context";
import { t } from "../i18n/t";
import type { Scope } from "../link/scopes";
import { useStore } from "../state/useStore";
import type { Terms } from "./access";

const SCOPES: [Scope, string][] = [
  ["write", t("Chat, files and git")],
  ["approvals", t("Answer approvals and questions")],
  ["terminal", t("Terminals and previews")],
  ["admin", t("Everything, settings and access included")],
];

const LIFETIMES: [number, string][] = [
  [0, t("Never")],
  [1, t("In a day")],
  [30, t("In 30 days")],
  [365, t("In a year")],
];

/** Chooses what a new token or device may do. It can always watch. */
export function TermsFields({ terms, onTerms }: { terms: Terms; onTerms(terms: Terms): void }): ReactNode {
  const agents = useStore(useSession().directory.agents) ?? [];
  const id = useId();
  const { scopes, agentId, expiresInDays } = terms;
  const allow = (scope: Scope, allowed: boolean): void =>
    onTerms({ ...terms, scopes: allowed ? [...scopes, scope] : scopes.filter((other) => other !== scope) });
  return (
    <>
      <fieldset className="access-scopes">
        <legend>{t("What it may do besides watching")}</legend>
        {SCOPES.map(([scope, meaning]) => (
          <label key={scope}>
            <input type="checkbox" checked={scopes.includes(scope)} onChange={(e) => allow(scope, e.target.checked)} />
            {meaning}
          </label>
        ))}
      </fieldset>
      <div className="access-pair">
        <div className="field">
          <label htmlFor={`${id}-agent`}>{t("Reaches")}</label>
          <select id={`${id}-agent`} value={agentId} onChange={(e) => onTerms({ ...terms, agentId: e.target.value })}>
            <option value="">{t("All agents")}</option>
            {agents.map((agent) => (
              <option key={agent.id} value={agent.id}>
                {agent.name}
              </option>
            ))}
          </select>
        </div>
        <div className="field">
          <label htmlFor={`${id}-expiry`}>{t("Expires")}</label>
          <select
            id={`${id}-expiry`}
            value={expiresInDays}
            onChange={(e) => onTerms({ ...terms, expiresInDays: Number(e.target.value) })}
          >
            {LIFETIMES.map(([days, label]) => (
              <option key={days} value={days}>
                {label}
              </option>
            ))}
          </select>
        </div>
      </div>
    </>
  );
}
