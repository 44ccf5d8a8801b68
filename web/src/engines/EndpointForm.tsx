import "./engines.css";
import { type FormEvent, type ReactNode, useState } from "react";
import { useAgent } from "../app/context";
import { t } from "../i18n/t";
import { randomId } from "../state/id";
import { Field } from "../ui/Field";
import { Problem } from "../ui/Problem";
import { Scrollable } from "../ui/Scrollable";
import { useAction } from "../ui/useAction";
import { cleanBaseUrl, type Provider } from "./providers";

/** Hosted services list hundreds of models; the rest can be typed. */
const MAX_LISTED_MODELS = 500;

interface EndpointFormProps {
  /** The endpoint to edit; without one, the form adds an endpoint. */
  stored?: Provider;
  onDone?(): void;
}

export function EndpointForm({ stored, onDone }: EndpointFormProps): ReactNode {
  const { settings } = useAgent();
  const [id] = useState(() => stored?.id ?? `endpoint-${randomId().slice(0, 12)}`);
  const [name, setName] = useState(stored?.name ?? "");
  const [address, setAddress] = useState(stored?.baseUrl ?? "");
  const [apiKey, setApiKey] = useState("");
  const [modelText, setModelText] = useState(stored?.models.join(", ") ?? "");
  const [listed, setListed] = useState<string[]>([]);
  const action = useAction();
  const models = [...new Set(modelText.split(",").map((model) => model.trim()))].filter(Boolean);

  const list = async (): Promise<void> => {
    const found = await settings.listModels(cleanBaseUrl(address), apiKey.trim(), stored);
    if (found.length === 0) throw new Error(t("The endpoint lists no models. Type a model's name instead."));
    setListed(found.slice(0, MAX_LISTED_MODELS));
    setModelText((typed) => typed || (found[0] ?? ""));
  };
  const toggle = (model: string): void => {
    setModelText((models.includes(model) ? models.filter((other) => other !== model) : [...models, model]).join(", "));
  };
  const save = async (): Promise<void> => {
    const baseUrl = cleanBaseUrl(address);
    if (models.length === 0) throw new Error(t("Type a model's name, or choose one with List models."));
    await settings.saveEndpoint({
      id,
      name: name.trim() || new URL(baseUrl).hostname,
      baseUrl,
      apiKey: apiKey.trim(),
      models,
    });
    onDone?.();
  };
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    void action.run(save);
  };

  return (
    <form className="stack" onSubmit={submit}>
      <Field
        label={t("Base URL")}
        hint={t("As the agent's machine reaches it.")}
        inputMode="url"
        placeholder="http://localhost:11434/v1"
        value={address}
        onText={setAddress}
      />
      <div className="field-pair">
        <Field label={t("Name")} placeholder={t("Optional")} value={name} onText={setName} />
        <Field
          label={t("API key")}
          type="password"
          autoComplete="new-password"
          placeholder={keyPlaceholder(stored, address)}
          value={apiKey}
          onText={setApiKey}
        />
      </div>
      <Field
        label={t("Models")}
        placeholder={t("Names, with commas")}
        value={modelText}
        onText={setModelText}
        action={
          <button type="button" className="button" disabled={action.busy} onClick={() => action.run(list)}>
            {t("List models")}
          </button>
        }
      />
      {listed.length > 0 && (
        <Scrollable className="model-options">
          {listed.map((model) => (
            <label key={model}>
              <input type="checkbox" checked={models.includes(model)} onChange={() => toggle(model)} /> {model}
            </label>
          ))}
        </Scrollable>
      )}
      <Problem text={action.problem} />
      <div className="buttons">
        {onDone && (
          <button type="button" className="button" onClick={onDone}>
            {t("Cancel")}
          </button>
        )}
        <button type="submit" className="button primary" disabled={action.busy}>
          {stored ? t("Save endpoint") : t("Add endpoint")}
        </button>
      </div>
    </form>
  );
}

function keyPlaceholder(stored: Provider | undefined, address: string): string {
  if (!stored?.hasKey) return t("Optional");
  // An agent never sends a stored key to a new address.
  return stored.baseUrl === address.trim() ? t("Stored; type to replace") : t("Enter it again");
}
