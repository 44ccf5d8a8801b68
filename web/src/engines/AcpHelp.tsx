import "./engines.css";
import { RefreshCw } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAgent } from "../app/context";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import { useAction } from "../ui/useAction";

const ACP_COMMANDS = [
  "claude-agent-acp",
  "codex-acp",
  "gemini",
  "opencode",
  "copilot",
  "qwen",
  "goose",
  "kimi",
  "cursor-agent",
  "kiro-cli",
];

/** Names the commands that an agent looks for, and has it look again. */
export function AcpHelp(): ReactNode {
  const { settings } = useAgent();
  const action = useAction();
  const [outcome, setOutcome] = useState("");
  const count = (): number => settings.view.value.providers?.length ?? 0;
  const check = async (): Promise<void> => {
    const before = count();
    setOutcome("");
    await settings.refresh();
    if (count() <= before) setOutcome(t("Nothing new was found."));
  };
  return (
    <div className="stack">
      <p className="muted">
        <Sentence
          phrase="Install one on the agent's machine and sign in to it there. Patchbay looks on {path} for:"
          values={{ path: <code>PATH</code> }}
        />
      </p>
      <ul className="acp-commands">
        {ACP_COMMANDS.map((command) => (
          <li key={command}>
            <code>{command}</code>
          </li>
        ))}
      </ul>
      <Problem text={action.problem} />
      <div className="buttons">
        <small role="status">{outcome}</small>
        <button type="button" className="button" disabled={action.busy} onClick={() => action.run(check)}>
          {action.busy ? <Spinner /> : <RefreshCw />} {t("Check again")}
        </button>
      </div>
    </div>
  );
}
