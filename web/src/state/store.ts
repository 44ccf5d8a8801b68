export type Stop = () => void;

/** Calls its listeners, in the order in which they were added. */
export class Signal<T = void> {
  private readonly listeners = new Set<(value: T) => void>();

  subscribe(listener: (value: T) => void): Stop {
    this.listeners.add(listener);
    return () => this.listeners.delete(listener);
  }

  emit(value: T): void {
    for (const listener of [...this.listeners]) listener(value);
  }
}

/** Holds an immutable value and signals each replacement. */
export class Store<T> extends Signal<T> {
  constructor(private current: T) {
    super();
  }

  get value(): T {
    return this.current;
  }

  set(next: T): void {
    if (Object.is(next, this.current)) return;
    this.current = next;
    this.emit(next);
  }

  patch(change: Partial<T>): void {
    this.set({ ...this.current, ...change });
  }
}

export function stopAll(...stops: Stop[]): Stop {
  return () => {
    for (const stop of stops) stop();
  };
}
