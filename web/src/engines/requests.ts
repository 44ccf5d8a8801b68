import type { MessageInitShape } from "@bufbuild/protobuf";
import type { EngineRequestSchema, EngineResponse } from "../gen/patchbay/v2/engines_pb";
import type { Link } from "../link/link";
import { askAgent } from "../link/requests";

/** An engine may have to start first, and the agent gives it 90 seconds. */
const ENGINE_TIMEOUT_MS = 125_000;

/** Only for an agent that serves ENGINES. */
export function askEngines(
  link: Link,
  agentId: string,
  value: MessageInitShape<typeof EngineRequestSchema>,
): Promise<EngineResponse> {
  return askAgent(link, agentId, { case: "engineRequest", value }, "engineResponse", ENGINE_TIMEOUT_MS);
}
