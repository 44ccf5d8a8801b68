import type { MessageInitShape } from "@bufbuild/protobuf";
import { pathKey } from "../folders/paths";
import type { TerminalRequestSchema, TerminalResponse, TerminalSession } from "../gen/patchbay/v2/terminal_pb";
import { onPush, whenReachable } from "../link/requests";
import { Fetched } from "../state/fetched";
import { type Stop, stopAll } from "../state/store";
import type { Workspace } from "../workspace/workspace";

/** The terminals of a workspace, oldest first, whichever device made them. */
export class Sessions {
  readonly list = new Fetched(async () =>
    (await this.ask({ action: "list" })).sessions.filter(({ kind }) => kind !== "ssh"),
  );

  private readonly projectPathKey: string;

  constructor(private readonly workspace: Workspace) {
    this.projectPathKey = pathKey(workspace.workdir);
  }

  start(): Stop {
    const { link, agentId } = this.workspace;
    return stopAll(
      onPush(link, "terminalEvent", ({ kind, session }, from) => {
        if (from === agentId && session?.projectPathKey === this.projectPathKey) this.note(kind, session);
      }),
      whenReachable(link, agentId, () => this.list.invalidate()),
    );
  }

  /** Resolves to the new session's id. */
  async create(): Promise<string> {
    const { session } = await this.ask({ action: "create", cwd: this.workspace.workdir });
    // Events may have overtaken this reply, and know better.
    if (!this.list.state.value.value?.some(({ id }) => id === session?.id)) this.note("created", session);
    return session?.id ?? "";
  }

  async rename(sessionId: string, title: string): Promise<void> {
    this.note("renamed", (await this.ask({ action: "rename", sessionId, title })).session);
  }

  async close(sessionId: string): Promise<void> {
    this.note("closed", (await this.ask({ action: "close", sessionId })).session);
  }

  private note(kind: string, session: TerminalSession | undefined): void {
    const known = this.list.state.value.value;
    if (!known) this.list.invalidate();
    if (!known || !session || session.kind === "ssh") return;
    const index = known.findIndex(({ id }) => id === session.id);
    if (index >= 0) this.list.replace(kind === "closed" ? known.toSpliced(index, 1) : known.with(index, session));
    else if (kind === "created") this.list.replace([...known, session]);
  }

  private ask(request: MessageInitShape<typeof TerminalRequestSchema>): Promise<TerminalResponse> {
    const value = { ...request, projectPathKey: this.projectPathKey };
    return this.workspace.ask({ case: "terminalRequest", value }, "terminalResponse");
  }
}
