import { type ReactNode, useEffect, useMemo, useState } from "react";
import { useSession } from "../app/context";
import { AskingContext } from "../asks/context";
import type { InboxEntry } from "../gen/patchbay/v2/inbox_pb";
import { useStore } from "../state/useStore";
import { ToolCall } from "../tools/ToolCall";
import { Follower } from "../transcript/follower";
import { awaitsUser, type ToolPart } from "../transcript/turn";
import { Pending } from "../ui/Pending";

/** The calls that a run waits on, in full. They come from its conversation's stream, just as they do in the chat. */
export function OpenCalls({ entry: { agentId, conversationId, runId } }: { entry: InboxEntry }): ReactNode {
  const { link } = useSession();
  const [follower] = useState(() => new Follower(link, agentId, conversationId, { withHistory: false }));
  useEffect(() => follower.start(), [follower]);
  const { stream, problem } = useStore(follower.transcript);
  const asking = useMemo(() => ({ agentId, conversationId, runId }), [agentId, conversationId, runId]);
  const parts = stream.runs.find((run) => run.runId === runId)?.parts ?? [];
  const calls = parts.filter((part): part is ToolPart => part.kind === "tool" && awaitsUser(part));
  if (calls.length === 0) return <Pending problem={problem} />;
  return (
    <AskingContext value={asking}>
      {calls.map((tool) => (
        <ToolCall key={tool.id} tool={tool} active />
      ))}
    </AskingContext>
  );
}
