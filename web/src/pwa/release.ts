import type { Link } from "../link/link";
import { Refresher } from "../state/refresher";
import { type Stop, Store, stopAll } from "../state/store";

/** After the catching up that a new link is for. */
const CHECK_DELAY_MS = 2_000;
const IDLE_POLL_MS = 1_000;
const RELOADED_KEY = "patchbay:reloaded-for";

/** The files that a page starts from. Their names change with their content. */
function releaseOf(page: Document): string {
  const entries = page.querySelectorAll("script[type=module][src]");
  return Array.from(entries, (script) => script.getAttribute("src")).join();
}

/** Moves the page to the release that the gateway serves. A new release means a new link, so that is when it looks. */
export class Release {
  readonly outdated = new Store(false);

  private readonly checker = new Refresher(() => this.check());
  private timer: ReturnType<typeof setTimeout> | undefined;

  constructor(
    private readonly link: Link,
    private readonly isSending: () => boolean,
  ) {}

  start(): Stop {
    return stopAll(
      this.link.whenLive(() => this.later(CHECK_DELAY_MS, () => this.checker.demand())),
      () => this.checker.stop(),
      () => clearTimeout(this.timer),
    );
  }

  private async check(): Promise<"done" | "retry"> {
    const html = await fetch(".", { cache: "no-store" })
      .then((reply) => (reply.ok ? reply.text() : ""))
      .catch(() => "");
    const served = releaseOf(new DOMParser().parseFromString(html, "text/html"));
    if (!served) return this.link.live ? "retry" : "done";
    this.outdated.set(served !== releaseOf(document));
    if (this.outdated.value) this.reloadWhenIdle(served);
    return "done";
  }

  private reloadWhenIdle(served: string): void {
    if (!this.link.live || this.isSending() || inUse()) {
      this.later(IDLE_POLL_MS, () => this.reloadWhenIdle(served));
    } else if (mayReloadFor(served)) {
      location.reload();
    }
  }

  private later(delayMs: number, work: () => void): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(work, delayMs);
  }
}

/** A tab reloads once for a release. If a cache brings the old page again, the user is asked instead. */
function mayReloadFor(release: string): boolean {
  try {
    const first = sessionStorage.getItem(RELOADED_KEY) !== release;
    sessionStorage.setItem(RELOADED_KEY, release);
    return first;
  } catch {
    return false; // Without storage a reload would also cost the sign-in.
  }
}

/** Whether a reload would interrupt something, or lose it. */
function inUse(): boolean {
  const typed = document.querySelectorAll<HTMLInputElement>("textarea, input:not([type=radio], [type=checkbox])");
  return (
    Array.from(typed).some(({ value }) => value !== "") ||
    document.querySelector("dialog[open], .question :checked, .composer li, .workspace:focus-within") !== null ||
    // Whatever would warn of unsaved edits cancels this.
    !window.dispatchEvent(new Event("beforeunload", { cancelable: true }))
  );
}
