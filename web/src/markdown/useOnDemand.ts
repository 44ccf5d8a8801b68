import { useDeferredValue, useEffect } from "react";
import { Store } from "../state/store";
import { useStore } from "../state/useStore";

/** Code that the page can do without until it is here. */
export class OnDemand<Module> extends Store<Module | undefined> {
  constructor(readonly load: () => Promise<Module>) {
    super(undefined);
  }
}

/** Fetches the module if it is wanted. After a failure the next caller tries again. */
export function useOnDemand<Module>(source: OnDemand<Module>, wanted = true): Module | undefined {
  const loaded = useStore(source);
  useEffect(() => {
    if (!wanted || loaded) return;
    source.load().then(
      (module) => source.set(module),
      () => undefined,
    );
  }, [source, wanted, loaded]);
  // All that waited is drawn again, which React may then spread over several tasks.
  return useDeferredValue(loaded);
}
