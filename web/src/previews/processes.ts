import type {
  ManagedProcessRecord,
  ManagedProcessResponse,
  ManagedProcessSnapshot,
} from "../gen/patchbay/v2/automation_pb";
import { onPush, whenReachable } from "../link/requests";
import { Fetched } from "../state/fetched";
import { type Stop, stopAll } from "../state/store";
import type { Workspace } from "../workspace/workspace";

export interface ProcessLog {
  text: string;
  truncated: boolean;
}

/** The commands that an agent's engines have left running. */
export class Processes {
  readonly list = new Fetched<ManagedProcessRecord[]>(
    async () => (await this.ask("snapshot")).snapshot?.processes ?? [],
  );

  private revision = 0n;

  constructor(private readonly workspace: Workspace) {}

  start(): Stop {
    const { link, agentId } = this.workspace;
    return stopAll(
      onPush(link, "processState", (snapshot, from) => from === agentId && this.take(snapshot)),
      whenReachable(link, agentId, () => {
        this.revision = 0n;
        this.list.invalidate();
      }),
    );
  }

  async stop(processId: string): Promise<void> {
    this.take((await this.ask("stop", processId)).snapshot);
  }

  async clearFinished(): Promise<void> {
    this.take((await this.ask("clear")).snapshot);
  }

  log(processId: string): Fetched<ProcessLog> {
    return new Fetched(async () => {
      const { logContent, logTruncated } = await this.ask("read_log", processId);
      return { text: withoutEscapes(logContent), truncated: logTruncated };
    });
  }

  private take(snapshot: ManagedProcessSnapshot | undefined): void {
    if (!snapshot || snapshot.revision < this.revision) return;
    this.revision = snapshot.revision;
    this.list.replace(snapshot.processes);
  }

  private ask(action: string, processId = ""): Promise<ManagedProcessResponse> {
    return this.workspace.ask(
      { case: "managedProcessRequest", value: { action, processId } },
      "managedProcessResponse",
    );
  }
}

/** Drops the colours and cursor moves that a program meant for a terminal. */
export function withoutEscapes(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is to be found
  return text.replace(/\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|[@-~])/g, "");
}
