import { ChevronDown } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { serves } from "../agents/directory";
import { useAgent, useSession } from "../app/context";
import { useWorkdir } from "../folders/useWorkdir";
import type { EngineChoice } from "../gen/patchbay/v2/engines_pb";
import type { ConversationSummary } from "../gen/patchbay/v2/history_pb";
import { t } from "../i18n/t";
import { useScope } from "../signin/Needs";
import { Fetched } from "../state/fetched";
import { asObject, parseJson } from "../state/json";
import { useFetched } from "../state/useFetched";
import type { ModelSelection } from "./ModelPicker";
import { askEngines } from "./requests";

/** What the chosen engine has besides answers. */
export interface Offer {
  commands: EngineChoice[];
  modes: EngineChoice[];
  /** The mode in which the next prompt runs. */
  mode: string;
  /** Set while that is the user's choice and not yet the conversation's. */
  picked: string | undefined;
  pick(mode: string): void;
}

/** An engine that cannot say offers nothing; its error shows when it is sent a prompt, or tested. */
export function useOffer({ providers, choice }: ModelSelection, summary?: ConversationSummary): Offer {
  const { link } = useSession();
  const { agent } = useAgent();
  const workdir = useWorkdir();
  const provider = providers.find(({ id }) => id === choice?.providerId);
  const providerId = provider?.acp && serves(agent, "ENGINES") ? provider.id : "";
  const described = useMemo(() => {
    const request = { action: "describe", providerId, workdir };
    return new Fetched(async () => (providerId ? askEngines(link, agent.id, request) : undefined));
  }, [link, agent.id, providerId, workdir]);
  const { commands = [], modes = [], defaultMode = "" } = useFetched(described).value ?? {};

  const sameEngine = asObject(parseJson(summary?.selectedModelJson ?? "")).customProviderId === providerId;
  const standing = (sameEngine && summary?.engineMode) || "";
  // A choice lasts until the conversation's mode changes, by that choice or by the engine's own doing.
  const over = `${providerId}/${standing}`;
  const [wish, setWish] = useState<{ over: string; mode: string }>();
  if (wish && wish.over !== over) setWish(undefined);
  return {
    commands,
    modes,
    mode: wish?.mode || standing || defaultMode,
    picked: wish?.mode,
    pick: (mode) => setWish({ over, mode }),
  };
}

export function ModePicker({ modes, mode, pick }: Offer): ReactNode {
  const allowed = useScope("approvals");
  if (modes.length < 2) return null;
  return (
    <div className="model-picker">
      <select aria-label={t("Mode")} value={mode} disabled={!allowed} onChange={(event) => pick(event.target.value)}>
        {!modes.some(({ id }) => id === mode) && <option value={mode}>{mode}</option>}
        {modes.map(({ id, name, description }) => (
          <option key={id} value={id} title={description}>
            {name || id}
          </option>
        ))}
      </select>
      <ChevronDown />
    </div>
  );
}
