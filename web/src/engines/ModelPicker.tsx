import "./picker.css";
import { ChevronDown } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { t } from "../i18n/t";
import { parseJson } from "../state/json";
import { useStore } from "../state/useStore";
import { chooseModel, type ModelChoice, type Provider } from "./providers";

export interface ModelSelection {
  providers: Provider[];
  choice: ModelChoice | undefined;
  /** Whether the user has picked on this page. */
  picked: boolean;
  /** Takes {customProviderId, model} as JSON. */
  pick(json: string): void;
}

/** Where this device keeps the model that was picked last. */
export function pickedModelKey(agentId: string): string {
  return `model:${agentId}`;
}

/** The model for the next prompt: the one just picked, else the conversation's, else the one picked last. */
export function useModelSelection(conversationModelJson = ""): ModelSelection {
  const { storage } = useSession();
  const { agent, settings } = useAgent();
  const view = useStore(settings.view);
  const [picked, setPicked] = useState("");
  const key = pickedModelKey(agent.id);
  return useMemo(() => {
    const providers = view.providers ?? [];
    const wishes = [picked, conversationModelJson, storage.get(key) ?? ""].map(parseJson);
    return {
      providers,
      choice: chooseModel(providers, ...wishes, view.defaultModel),
      picked: picked !== "",
      pick(json) {
        storage.set(key, json);
        setPicked(json);
      },
    };
  }, [view, picked, conversationModelJson, storage, key]);
}

export function ModelPicker({ providers, choice, pick }: ModelSelection): ReactNode {
  if (!choice) return null;
  const json = (customProviderId: string, model: string): string => JSON.stringify({ customProviderId, model });
  const options = ({ id, name, acp, models }: Provider): ReactNode =>
    models.map((model) => (
      <option key={json(id, model)} value={json(id, model)}>
        {acp && model === "default" ? name : model}
      </option>
    ));
  const acp = providers.filter((provider) => provider.acp);
  return (
    <div className="model-picker">
      <select
        aria-label={t("Model")}
        value={json(choice.providerId, choice.model)}
        onChange={(e) => pick(e.target.value)}
      >
        {acp.length > 0 && <optgroup label={t("Coding agents")}>{acp.map(options)}</optgroup>}
        {providers
          .filter((provider) => !provider.acp)
          .map((provider) => (
            <optgroup key={provider.id} label={provider.name}>
              {options(provider)}
            </optgroup>
          ))}
      </select>
      <ChevronDown />
    </div>
  );
}
