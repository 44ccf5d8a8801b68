import type { DeviceStorage } from "../state/storage";
import { Store } from "../state/store";

/** The folder that the page works in: the one chosen last, or that of the conversation opened last. */
export class FolderChoice {
  /** Empty for the agent's default folder. */
  readonly path: Store<string>;

  private readonly key: string;

  constructor(
    private readonly storage: DeviceStorage,
    agentId: string,
  ) {
    this.key = `folder:${agentId}`;
    this.path = new Store(storage.get(this.key) ?? "");
  }

  enter(path: string): void {
    this.storage.set(this.key, path);
    this.path.set(path);
  }
}
