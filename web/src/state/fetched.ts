import { describeError, isPassing } from "../link/errors";
import { Refresher } from "./refresher";
import { type Stop, Store } from "./store";

export interface Loaded<T> {
  /** Undefined until the first answer, and after a refusal. */
  value?: T;
  problem: string;
}

/** A copy of something on the agent. Once stale it is fetched again, but only while it is on screen. */
export class Fetched<T> {
  readonly state = new Store<Loaded<T>>({ problem: "" });

  private readonly loader = new Refresher(() => this.load());
  private viewers = 0;
  private stale = true;
  private replacements = 0;

  constructor(private readonly fetch: () => Promise<T>) {}

  show(): Stop {
    if (++this.viewers === 1 && this.stale) this.loader.demand();
    return () => {
      if (--this.viewers === 0) this.loader.stop();
    };
  }

  invalidate(): void {
    this.stale = true;
    if (this.viewers > 0) this.loader.demand();
  }

  /** Takes a value that came with the reply to a write. A fetch under way may be older, so it is repeated. */
  replace(value: T): void {
    this.replacements++;
    this.state.set({ value, problem: "" });
  }

  private async load(): Promise<"done" | "retry"> {
    const replacements = this.replacements;
    this.stale = false;
    try {
      const value = await this.fetch();
      if (replacements === this.replacements) this.state.set({ value, problem: "" });
      else this.invalidate();
      return "done";
    } catch (error) {
      const passing = isPassing(error);
      this.stale = true;
      this.state.set({ value: passing ? this.state.value.value : undefined, problem: describeError(error) });
      return passing ? "retry" : "done";
    }
  }
}
