import type { CDPSession, Page } from "@playwright/test";

const CPU_SLOWDOWN = 4;

interface TraceEvent {
  name: string;
  pid: number;
  tid: number;
  dur?: number;
  tdur?: number;
  args?: { name?: string };
}

/** Milliseconds by the clock, and of the main thread's CPU time, which other programs disturb less. */
export interface Cost {
  wall: number;
  cpu: number;
}

/** Slows a page down and measures its main thread. Chromium throttles by spinning, so CPU time is slowed too. */
export class Meter {
  private constructor(
    private readonly page: Page,
    private readonly devtools: CDPSession,
  ) {}

  static async throttling(page: Page): Promise<Meter> {
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    await devtools.send("Emulation.setCPUThrottlingRate", { rate: CPU_SLOWDOWN });
    return new Meter(page, devtools);
  }

  /** The CPU time of all tasks so far, in milliseconds. */
  async cpu(): Promise<number> {
    const { metrics } = await this.devtools.send("Performance.getMetrics");
    return 1000 * (metrics.find(({ name }) => name === "TaskDuration")?.value ?? Number.NaN);
  }

  /** Every task that the main thread ran during the work. */
  async tasks(work: () => Promise<void>): Promise<Cost[]> {
    const browser = this.page.context().browser();
    await browser?.startTracing(this.page, { categories: ["toplevel"] });
    await work();
    const events: TraceEvent[] = JSON.parse(String(await browser?.stopTracing())).traceEvents;
    const threads = new Set(
      events.filter(({ args }) => args?.name === "CrRendererMain").map(({ pid, tid }) => `${pid}/${tid}`),
    );
    return events
      .filter(({ name, pid, tid }) => name.endsWith("RunTask") && threads.has(`${pid}/${tid}`))
      .map(({ dur = 0, tdur = 0 }) => ({ wall: dur / 1000, cpu: tdur / 1000 }));
  }

  /** Resolves, with the page's clock, after the frame that draws these words near the end of the last answer. */
  drawn(words: string): Promise<number> {
    return this.page.evaluate(
      (wanted) =>
        new Promise<number>((resolve) => {
          const look = (): void => {
            // Reading the whole answer would itself cost more as the answer grows.
            let end = document.querySelector(".turn.last .answer .pieces:last-child")?.lastElementChild;
            end = end?.querySelector("pre > :last-child, li:last-child") ?? end;
            if (!end?.textContent?.includes(wanted)) return;
            observer.disconnect();
            requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
          };
          const observer = new MutationObserver(look);
          observer.observe(document, { subtree: true, childList: true, characterData: true });
          look();
        }),
      words,
    );
  }
}

export function median(values: number[]): number {
  return values.toSorted((a, b) => a - b)[values.length >> 1] ?? Number.NaN;
}
