import type { ReactNode } from "react";
import { useSession } from "../app/context";
import { t } from "../i18n/t";
import type { Scope } from "../link/scopes";
import { useStore } from "../state/useStore";
import { ChoiceField } from "../ui/ChoiceField";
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
        <ChoiceField
          label={t("Reaches")}
          value={agentId}
          choices={[["", t("All agents")], ...agents.map(({ id, name }): [string, string] => [id, name])]}
          onChoose={(chosen) => onTerms({ ...terms, agentId: chosen })}
        />
        <ChoiceField
          label={t("Expires")}
          value={expiresInDays}
          choices={LIFETIMES}
          onChoose={(days) => onTerms({ ...terms, expiresInDays: Number(days) })}
        />
      </div>
    </>
  );
}
