const FIRST_RETRY_MS = 500;
const LAST_RETRY_MS = 15_000;

/**
 * Runs a task on demand, never twice at once. A demand during a run causes one more run, so the last
 * run always starts after the last demand. A task that resolves to "retry" is repeated with backoff.
 */
export class Refresher {
  private state: "idle" | "running" | "again" = "idle";
  private stopped = false;
  private retryMs = FIRST_RETRY_MS;
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(private readonly task: () => Promise<"done" | "retry">) {}

  demand(): void {
    this.stopped = false;
    clearTimeout(this.timer);
    if (this.state === "idle") void this.run();
    else this.state = "again";
  }

  /** Cancels repeats until the next demand. */
  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private async run(): Promise<void> {
    this.state = "running";
    const outcome = await this.task();
    const again = this.state !== "running";
    this.state = "idle";
    if (outcome === "done") this.retryMs = FIRST_RETRY_MS;
    if (this.stopped) return;
    if (again) {
      this.demand();
    } else if (outcome === "retry") {
      this.timer = setTimeout(() => this.demand(), this.retryMs);
      this.retryMs = Math.min(this.retryMs * 2, LAST_RETRY_MS);
    }
  }
}
