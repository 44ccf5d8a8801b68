import type { ReactNode } from "react";
import { useAgent } from "../app/context";
import { t } from "../i18n/t";
import { asObject, parseJson } from "../state/json";
import { useStore } from "../state/useStore";
import { ChoiceField } from "../ui/ChoiceField";

interface ModelFieldProps {
  label: string;
  /** Names the choice of no model. */
  unset: string;
  /** {customProviderId, model}, or undefined. */
  value: unknown;
  onChoose(value: unknown): void;
}

export function ModelField({ label, unset, value, onChoose }: ModelFieldProps): ReactNode {
  const { providers = [] } = useStore(useAgent().settings.view);
  const key = (customProviderId: unknown, model: unknown): string => JSON.stringify({ customProviderId, model });
  const choices = providers.flatMap(({ id, name, acp, models }) =>
    models.map((model): [string, string] => [key(id, model), acp ? name : `${name}: ${model}`]),
  );
  const { customProviderId, model } = asObject(value);
  const chosen = model ? key(customProviderId, model) : "";
  if (chosen && !choices.some(([choice]) => choice === chosen)) choices.push([chosen, t("A model that was removed")]);
  return (
    <ChoiceField
      label={label}
      value={chosen}
      choices={[["", unset], ...choices]}
      onChoose={(json) => onChoose(parseJson(json))}
    />
  );
}
