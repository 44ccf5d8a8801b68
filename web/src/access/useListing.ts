import { useEffect, useState } from "react";
import { useSession } from "../app/context";
import type { Api } from "../link/api";
import { Fetched, type Loaded } from "../state/fetched";
import { useFetched } from "../state/useFetched";

/** A list from the gateway's API, read again on each new link and on request. */
export function useListing<T>(list: (api: Api) => Promise<T>): Loaded<T> & { refresh(): void } {
  const { api, link } = useSession();
  const [{ fetched, refresh }] = useState(() => {
    const made = new Fetched(() => list(api));
    return { fetched: made, refresh: () => made.invalidate() };
  });
  useEffect(() => link.whenLive(refresh), [link, refresh]);
  return { ...useFetched(fetched), refresh };
}
