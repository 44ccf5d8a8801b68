import { Pencil, Plus, Server, SquareTerminal, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useAgent } from "../app/context";
import { useStore } from "../state/useStore";
import { Dialog } from "../ui/Dialog";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { AcpHelp } from "./AcpHelp";
import { EndpointForm } from "./EndpointForm";
import type { Provider } from "./providers";

export function EnginesDialog({ onClose }: { onClose(): void }): ReactNode {
  const { settings } = useAgent();
  const { providers = [], problem } = useStore(settings.view);
  const [editing, setEditing] = useState<{ stored?: Provider }>();

  if (editing) {
    return (
      <Dialog title={editing.stored ? "Edit endpoint" : "Add an endpoint"} onClose={onClose}>
        <EndpointForm stored={editing.stored} onDone={() => setEditing(undefined)} />
      </Dialog>
    );
  }
  const rows = (acp: boolean): ReactNode => (
    <ul className="engines">
      {providers
        .filter((provider) => provider.acp === acp)
        .map((provider) => (
          <EngineRow key={provider.id} provider={provider} onEdit={() => setEditing({ stored: provider })} />
        ))}
    </ul>
  );
  return (
    <Dialog title="Engines" onClose={onClose}>
      <div className="stack">
        <Problem text={problem} />
        <h3>Coding agents</h3>
        {rows(true)}
        <AcpHelp />
        <hr />
        <h3>OpenAI-compatible endpoints</h3>
        {rows(false)}
        <div className="buttons">
          <button type="button" className="button" onClick={() => setEditing({})}>
            <Plus /> New endpoint
          </button>
        </div>
      </div>
    </Dialog>
  );
}

function EngineRow({ provider, onEdit }: { provider: Provider; onEdit(): void }): ReactNode {
  const { settings } = useAgent();
  const [confirming, setConfirming] = useState(false);
  const action = useAction();
  const remove = (): Promise<void> => action.run(() => settings.removeEndpoint(provider.id));
  return (
    <li>
      {provider.acp ? <SquareTerminal /> : <Server />}
      <div className="engine-name">
        <div className="truncate">{provider.name}</div>
        {!provider.acp && <small className="truncate">{provider.baseUrl}</small>}
        <Problem text={action.problem} />
      </div>
      {confirming && (
        <>
          <button type="button" className="button" onClick={() => setConfirming(false)}>
            Keep
          </button>
          <button type="button" className="button danger" disabled={action.busy} onClick={remove}>
            Remove
          </button>
        </>
      )}
      {!confirming && !provider.acp && (
        <>
          <IconButton label={`Edit ${provider.name}`} icon={Pencil} onClick={onEdit} />
          <IconButton label={`Remove ${provider.name}`} icon={Trash2} onClick={() => setConfirming(true)} />
        </>
      )}
    </li>
  );
}
