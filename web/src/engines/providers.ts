import { t } from "../i18n/t";
import { asObject, asObjects, asString, type JsonObject, parseJson } from "../state/json";

/** An ACP command or a model endpoint, as the agent's settings describe it. */
export interface Provider {
  id: string;
  name: string;
  type: string;
  /** ACP engines are found on the machine and cannot be edited. */
  acp: boolean;
  baseUrl: string;
  hasKey: boolean;
  models: string[];
  /** An update replaces the whole list, so fields that this page does not know must go back as they came. */
  raw: JsonObject;
}

export interface ModelChoice {
  providerId: string;
  type: string;
  model: string;
}

/** What the user enters for an OpenAI-compatible endpoint. A blank key keeps the stored one. */
export interface Endpoint {
  id: string;
  name: string;
  baseUrl: string;
  apiKey: string;
  models: string[];
}

export function readProviders(value: unknown): Provider[] {
  return asObjects(value).map((raw) => {
    const active: unknown[] = Array.isArray(raw.activeModels) ? raw.activeModels : [];
    return {
      id: asString(raw.id),
      name: asString(raw.name) || asString(raw.id),
      type: asString(raw.type),
      acp: raw.engine === "acp",
      baseUrl: asString(raw.baseUrl),
      hasKey: raw.apiKeyConfigured === true,
      models: asObjects(raw.models)
        .map((model) => asString(model.id))
        .filter((id) => active.includes(id)),
      raw,
    };
  });
}

export function writeEndpoint({ id, name, baseUrl, models }: Endpoint, stored: JsonObject | undefined): JsonObject {
  const known = asObjects(stored?.models);
  const added = models.filter((model) => !known.some((other) => other.id === model)).map((model) => ({ id: model }));
  const base = stored ?? { type: "codex", requestFormat: "openai-completions" };
  return { ...base, id, name, baseUrl, models: [...known, ...added], activeModels: models };
}

/** The first of the wishes that is on offer, else the first model there is. Each is {customProviderId, model}. */
export function chooseModel(providers: Provider[], ...wishes: unknown[]): ModelChoice | undefined {
  const offered = providers.flatMap(({ id, type, models }) => models.map((model) => ({ providerId: id, type, model })));
  for (const { customProviderId, model } of wishes.map(asObject)) {
    const match = offered.find((choice) => choice.providerId === customProviderId && choice.model === model);
    if (match) return match;
  }
  return offered[0];
}

/** The model names in an endpoint's own answer, whose shape differs from server to server. */
export function readModelNames(modelsJson: string): string[] {
  const answer = parseJson(modelsJson);
  const list = Array.isArray(answer) ? answer : (asObject(answer).data ?? asObject(answer).models);
  const names = asObjects(list).map((model) => asString(model.id) || asString(model.name));
  return [...new Set(names.filter(Boolean))].sort();
}

/** Checks a typed address, and drops what people often paste along with it. */
export function cleanBaseUrl(typed: string): string {
  const text = typed.trim();
  if (!/^https?:\/\/[^/\s]\S*$/i.test(text)) {
    throw new Error(t("Enter an address that starts with http:// or https://, such as http://localhost:11434/v1."));
  }
  return text.replace(/\/+$/, "").replace(/\/chat\/completions$/, "");
}
