import { Laptop, Unplug } from "lucide-react";
import type { ReactNode } from "react";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { CodeBlock } from "../markdown/CodeBlock";
import { Hero } from "../ui/Hero";
import type { Agent } from "./directory";

function AgentCommand(): ReactNode {
  const gateway = new URL(".", location.href).href.replace(/\/$/, "");
  return <CodeBlock language="bash" code={`patchbay agent --gateway ${gateway} --token TOKEN`} />;
}

export function NoAgent(): ReactNode {
  return (
    <Hero icon={Laptop} title={t("Connect your first agent")}>
      <p className="muted">
        {t(
          "An agent runs on the machine that has your code, and dials out to this gateway. Run this in your project's folder:",
        )}
      </p>
      <AgentCommand />
      <p className="muted">
        <Sentence
          phrase="{token} is the one that you signed in with, or the agent's own. This page continues as soon as the agent connects."
          values={{ token: <code>TOKEN</code> }}
        />
      </p>
    </Hero>
  );
}

export function OfflineAgent({ agent }: { agent: Agent }): ReactNode {
  return (
    <Hero icon={Unplug} title={t("{name} is offline", { name: agent.name })}>
      <p className="muted">
        {t(
          "Its conversations are kept on its machine. Wake that machine, or start the agent there again with the same data folder:",
        )}
      </p>
      <AgentCommand />
    </Hero>
  );
}
