import { Directory } from "../agents/directory";
import { Drafts } from "../composer/draft";
import { Link } from "../link/link";
import { dialGateway } from "../link/socket";
import { Outbox } from "../outbox/outbox";
import { TunnelStates } from "../previews/tunnelStates";
import { Queues } from "../queue/queues";
import type { DeviceStorage } from "../state/storage";
import { type Stop, stopAll } from "../state/store";
import { uploadToGateway } from "../uploads/upload";

/** Everything that lives from sign-in to sign-out and is not tied to one agent. */
export class Session {
  readonly link: Link;
  readonly directory: Directory;
  readonly outbox: Outbox;
  readonly queues: Queues;
  readonly drafts: Drafts;
  readonly tunnels: TunnelStates;

  constructor(
    readonly pageUrl: string,
    readonly token: string,
    readonly storage: DeviceStorage,
  ) {
    this.link = new Link(dialGateway(pageUrl), token);
    this.directory = new Directory(this.link);
    this.outbox = new Outbox(this.link, storage);
    this.queues = new Queues(this.link);
    this.drafts = new Drafts(storage, uploadToGateway(pageUrl, token));
    this.tunnels = new TunnelStates(this.link);
  }

  start(): Stop {
    return stopAll(
      this.directory.start(),
      this.outbox.start(),
      this.queues.start(),
      this.tunnels.start(),
      this.link.start(),
    );
  }
}
