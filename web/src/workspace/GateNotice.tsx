import { Lock } from "lucide-react";
import type { ReactNode } from "react";
import { useAgent } from "../app/context";
import type { Gates } from "../engines/settings";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { useScope } from "../signin/Needs";
import { useStore } from "../state/useStore";

const SHUT: Record<keyof Gates, string> = {
  terminal: t("The terminal is off on this agent."),
  git: t("Git is read-only on this agent."),
  tunnels: t("Previews are off on this agent."),
};

/** Undefined until the agent has said. A token that cannot read the settings learns of a shut gate by its refusal. */
export function useGate(gate: keyof Gates): boolean | undefined {
  const { gates } = useStore(useAgent().settings.view);
  return useScope("write") ? gates?.[gate] : true;
}

/** Says how to open a gate; nothing unless it is shut. */
export function GateNotice({ gate }: { gate: keyof Gates }): ReactNode {
  if (useGate(gate) !== false) return null;
  return (
    <p className="notice" role="status">
      <Lock />
      <span>
        <strong>{SHUT[gate]}</strong>{" "}
        <Sentence
          phrase="To change that, start it with {flag}. A LiveAgent desktop has the switch in its Remote settings."
          values={{ flag: <code>--allow {gate}</code> }}
        />
      </span>
    </p>
  );
}
