import "./queue.css";
import { Clock, Pencil, X } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { t } from "../i18n/t";
import { whenReachable } from "../link/requests";
import { Needs } from "../signin/Needs";
import { useStore } from "../state/useStore";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { QueueEditor } from "./QueueEditor";
import type { QueueEdit } from "./queues";

export function QueuedPrompts({ conversationId }: { conversationId: string }): ReactNode {
  const { link, queues } = useSession();
  const agentId = useAgent().agent.id;
  const action = useAction();
  const [edit, setEdit] = useState<QueueEdit>();
  useStore(queues.items);
  useEffect(
    () => whenReachable(link, agentId, () => void queues.refresh(agentId, conversationId)),
    [link, queues, agentId, conversationId],
  );

  const items = queues.of(agentId, conversationId);
  if (edit) return <QueueEditor conversationId={conversationId} edit={edit} onClose={() => setEdit(undefined)} />;
  if (items.length === 0) return null;
  return (
    <section className="queue" aria-label={t("Waiting on the machine")}>
      <h2>
        <Clock /> {t("Waiting on the machine")}
      </h2>
      <ol>
        {items.map(({ id, preview }) => (
          <li key={id}>
            <span className="truncate">{preview}</span>
            <Needs scope="write">
              <button
                type="button"
                className="button quiet"
                title={t("Stop the current run and start this one")}
                disabled={action.busy}
                onClick={() => action.run(() => queues.runNow(agentId, conversationId, id))}
              >
                {t("Run now")}
              </button>
              <IconButton
                className="small"
                label={t("Edit queued message")}
                icon={Pencil}
                disabled={action.busy}
                onClick={() => action.run(async () => setEdit(await queues.beginEdit(agentId, conversationId, id)))}
              />
              <IconButton
                className="small"
                label={t("Remove from queue")}
                icon={X}
                disabled={action.busy}
                onClick={() => action.run(() => queues.remove(agentId, conversationId, id))}
              />
            </Needs>
          </li>
        ))}
      </ol>
      <Problem text={action.problem} />
    </section>
  );
}
