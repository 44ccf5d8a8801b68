import { Directory } from "../agents/directory";
import { Answers } from "../asks/answers";
import { Drafts } from "../composer/draft";
import { Inbox } from "../inbox/inbox";
import { type Api, gatewayApi } from "../link/api";
import { Link } from "../link/link";
import { dialGateway } from "../link/socket";
import { Outbox } from "../outbox/outbox";
import { followWaiting } from "../outbox/waiting";
import { TunnelStates } from "../previews/tunnelStates";
import { endSubscription, renewSubscription } from "../pwa/notifications";
import { Release } from "../pwa/release";
import { Queues } from "../queue/queues";
import type { DeviceStorage } from "../state/storage";
import { type Stop, Store, stopAll } from "../state/store";
import { uploadToGateway } from "../uploads/upload";

/** Everything that lives from sign-in to sign-out and is not tied to one agent. */
export class Session {
  readonly link: Link;
  readonly directory: Directory;
  readonly outbox: Outbox;
  readonly queues: Queues;
  readonly drafts: Drafts;
  readonly tunnels: TunnelStates;
  readonly api: Api;
  readonly inbox: Inbox;
  readonly answers: Answers;
  readonly release: Release;
  /** Holds a token that is shown once, so it must outlast the redrawing that a first agent causes. */
  readonly newAgentCommand = new Store("");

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
    this.api = gatewayApi(pageUrl, token);
    this.inbox = new Inbox(this.link);
    this.answers = new Answers(this.link, this.inbox);
    this.release = new Release(this.link, () => this.answers.deliveries.value.size > 0);
  }

  /** Ends this browser's notifications and, if it was paired, its token. Offline, the token stays until it is revoked. */
  async leave(): Promise<void> {
    await endSubscription(this.api).catch(() => undefined);
    await this.api("DELETE", "device").catch(() => undefined);
  }

  start(): Stop {
    renewSubscription(this.api).catch(() => undefined); // The next start tries again.
    return stopAll(
      this.directory.start(),
      this.outbox.start(),
      this.queues.start(),
      this.tunnels.start(),
      this.inbox.start(),
      this.answers.start(),
      this.release.start(),
      followWaiting(this.outbox, this.inbox),
      this.link.start(),
    );
  }
}
