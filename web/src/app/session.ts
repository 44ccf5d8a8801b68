import { Directory } from "../agents/directory";
import { Link } from "../link/link";
import type { Dial } from "../link/socket";
import { Outbox } from "../outbox/outbox";
import { Queues } from "../queue/queues";
import type { DeviceStorage } from "../state/storage";
import { type Stop, stopAll } from "../state/store";

/** Everything that lives from sign-in to sign-out and is not tied to one agent. */
export class Session {
  readonly link: Link;
  readonly directory: Directory;
  readonly outbox: Outbox;
  readonly queues: Queues;

  constructor(
    dial: Dial,
    token: string,
    readonly storage: DeviceStorage,
  ) {
    this.link = new Link(dial, token);
    this.directory = new Directory(this.link);
    this.outbox = new Outbox(this.link, storage);
    this.queues = new Queues(this.link);
  }

  start(): Stop {
    return stopAll(this.directory.start(), this.outbox.start(), this.queues.start(), this.link.start());
  }
}
