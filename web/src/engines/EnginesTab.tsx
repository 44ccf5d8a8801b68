import { type ReactNode, useState } from "react";
import { serves } from "../agents/directory";
import { useAgent, useSession } from "../app/context";
import type { EngineDefinition } from "../gen/patchbay/v2/engines_pb";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { Form, NewButton } from "../settings/Form";
import { Row } from "../settings/Row";
import { useAgentData } from "../settings/useAgentData";
import { useStore } from "../state/useStore";
import { Field } from "../ui/Field";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { useGate } from "../workspace/GateNotice";
import { AcpHelp } from "./AcpHelp";
import { EndpointForm } from "./EndpointForm";
import { EngineRow } from "./EngineRow";
import { ModelField } from "./ModelField";
import { pickedModelKey } from "./ModelPicker";
import type { Provider } from "./providers";
import { askEngines } from "./requests";

type Editing = { kind: "endpoint"; stored?: Provider } | { kind: "command"; stored?: EngineDefinition };

export function EnginesTab(): ReactNode {
  const { storage } = useSession();
  const { agent, settings } = useAgent();
  const { providers = [], defaultModel, problem } = useStore(settings.view);
  const definable = serves(agent, "ENGINES");
  const gateOpen = useGate("terminal");
  const defined = useAgentData(async (link, agentId) =>
    definable ? (await askEngines(link, agentId, { action: "definitions" })).definitions : [],
  );
  const definitions = defined.value ?? [];
  const [editing, setEditing] = useState<Editing>();
  const choosing = useAction();
  const close = (): void => setEditing(undefined);
  const redefine = (action: string, definition: { name: string; command?: string }): Promise<unknown> =>
    defined.change((link, agentId) => askEngines(link, agentId, { action, definition }));

  if (editing?.kind === "endpoint") {
    return (
      <div className="stack">
        <h3>{editing.stored ? t("Edit endpoint") : t("Add an endpoint")}</h3>
        <EndpointForm stored={editing.stored} onDone={close} />
      </div>
    );
  }
  if (editing) {
    const define = async (definition: { name: string; command: string }): Promise<unknown> => {
      const twin = definitions.find(({ name }) => name.toLowerCase() === definition.name.trim().toLowerCase());
      if (twin && !editing.stored && twin.command !== definition.command) {
        throw new Error(t("There is already a command named {name}.", { name: twin.name }));
      }
      return redefine("define", definition);
    };
    return <CommandForm stored={editing.stored} onSave={define} onClose={close} />;
  }

  const ways = (stored: EngineDefinition | undefined) =>
    stored && {
      detail: stored.command,
      onEdit: () => setEditing({ kind: "command", stored }),
      onRemove: () => redefine("undefine", { name: stored.name }),
    };
  const chooseDefault = async (selectedModel: unknown): Promise<void> => {
    await settings.update({ selectedModel: selectedModel ?? null });
    storage.remove(pickedModelKey(agent.id));
  };
  return (
    <div className="stack">
      <Problem text={problem} />
      {providers.length > 0 && (
        <ModelField
          label={t("Default model")}
          unset={t("The first on offer")}
          value={defaultModel}
          onChoose={(model) => choosing.run(() => chooseDefault(model))}
        />
      )}
      <Problem text={choosing.problem} />
      <h3>{t("Coding agents")}</h3>
      <ul className="setting-rows">
        {providers
          .filter(({ acp }) => acp)
          .map((provider) => (
            <EngineRow
              key={provider.id}
              provider={provider}
              {...ways(definitions.find((d) => d.providerId === provider.id))}
            />
          ))}
        {definitions
          .filter(({ providerId }) => !providers.some(({ id }) => id === providerId))
          .map((definition) => (
            <Row key={definition.name} name={definition.name} {...ways(definition)}>
              <Problem text={t("This program is no longer on the agent's machine.")} />
            </Row>
          ))}
      </ul>
      {definable && gateOpen && <NewButton label={t("New command")} onClick={() => setEditing({ kind: "command" })} />}
      {definable && !gateOpen && (
        <p className="muted">
          <Sentence
            phrase="To add a command from here, start the agent with {flag}."
            values={{ flag: <code>--allow terminal</code> }}
          />
        </p>
      )}
      <AcpHelp />
      <hr />
      <h3>{t("OpenAI-compatible endpoints")}</h3>
      <ul className="setting-rows">
        {providers
          .filter(({ acp }) => !acp)
          .map((provider) => (
            <EngineRow
              key={provider.id}
              provider={provider}
              detail={provider.baseUrl}
              onEdit={() => setEditing({ kind: "endpoint", stored: provider })}
              onRemove={() => settings.removeEndpoint(provider.id)}
            />
          ))}
      </ul>
      <NewButton label={t("New endpoint")} onClick={() => setEditing({ kind: "endpoint" })} />
    </div>
  );
}

interface CommandFormProps {
  stored: EngineDefinition | undefined;
  onSave(definition: { name: string; command: string }): Promise<unknown>;
  onClose(): void;
}

function CommandForm({ stored, onSave, onClose }: CommandFormProps): ReactNode {
  const [name, setName] = useState(stored?.name ?? "");
  const [command, setCommand] = useState(stored?.command ?? "");
  return (
    <Form
      title={stored ? t("Edit command") : t("Add a command")}
      onSave={() => onSave({ name, command })}
      onClose={onClose}
    >
      <Field label={t("Name")} required readOnly={Boolean(stored)} value={name} onText={setName} />
      <Field
        label={t("Command")}
        required
        hint={t("It must speak ACP. It runs on the agent's machine, without a shell.")}
        placeholder="gemini --acp -m gemini-2.5-flash"
        value={command}
        onText={setCommand}
      />
    </Form>
  );
}
