import { lazy, type ReactNode, useCallback, useEffect, useMemo, useState } from "react";
import { t } from "../i18n/t";
import { onWake } from "../link/wake";
import { Connecting, SignIn } from "../signin/SignIn";
import { pairingCodeInUrl, tokenInUrl } from "../signin/token";
import type { DeviceStorage } from "../state/storage";
import { stopAll } from "../state/store";
import { useStore } from "../state/useStore";
import { Boundary } from "../ui/Boundary";
import { Lazy } from "../ui/Lazy";
import { SessionContext } from "./context";
import { onHashChange } from "./navigation";
import { Shell } from "./Shell";
import { Session } from "./session";

const TOKEN_KEY = "token";

const PairPage = lazy(() => import("../access/PairPage"));

/** Shows the sign-in page until there is a token that the gateway takes. */
export function App({ storage }: { storage: DeviceStorage }): ReactNode {
  const [token, setToken] = useState(() => tokenInUrl(location.hash) || storage.get(TOKEN_KEY));
  const [refusal, setRefusal] = useState<string>();
  const [pairingCode, setPairingCode] = useState(() => pairingCodeInUrl(location.hash));

  useEffect(() => {
    const takeFromAddress = (): void => {
      const given = tokenInUrl(location.hash);
      const code = pairingCodeInUrl(location.hash);
      if (given === undefined && code === undefined) return;
      setPairingCode(code);
      history.replaceState(null, "", location.pathname + location.search);
      if (given) setToken(given);
    };
    takeFromAddress();
    return onHashChange(takeFromAddress);
  }, []);

  const signOut = useCallback(
    (reason?: string): void => {
      // A stale link must not cost this device the good token that it already has.
      if (storage.get(TOKEN_KEY) === token) storage.remove(TOKEN_KEY);
      setRefusal(reason);
      setToken(undefined);
    },
    [storage, token],
  );

  if (pairingCode !== undefined) {
    const close = (): void => setPairingCode(undefined);
    const paired = (issued: string): void => {
      // The code is spent, so this must last even if the link does not come up.
      storage.set(TOKEN_KEY, issued);
      setToken(issued);
      close();
    };
    return (
      <Lazy>
        <PairPage key={pairingCode} given={pairingCode} onToken={paired} onCancel={close} />
      </Lazy>
    );
  }
  if (!token) return <SignIn refusal={refusal} onToken={setToken} onPair={setPairingCode} />;
  return (
    <Boundary fallback={<Crashed />}>
      <SignedIn key={token} token={token} storage={storage} onSignOut={signOut} />
    </Boundary>
  );
}

interface SignedInProps {
  token: string;
  storage: DeviceStorage;
  onSignOut(refusal?: string): void;
}

function SignedIn({ token, storage, onSignOut }: SignedInProps): ReactNode {
  const session = useMemo(() => new Session(location.href, token, storage), [token, storage]);
  const { link, outbox, drafts, directory } = session;
  const status = useStore(link.status);
  const agents = useStore(directory.agents);

  useEffect(() => {
    const readStorage = (): void => {
      outbox.reload();
      drafts.reload();
    };
    // This also holds back the reload for a new release.
    const guardDrafts = (event: Event): void => {
      if (drafts.atRisk) event.preventDefault();
    };
    window.addEventListener("storage", readStorage);
    window.addEventListener("beforeunload", guardDrafts);
    return stopAll(
      () => window.removeEventListener("beforeunload", guardDrafts),
      () => window.removeEventListener("storage", readStorage),
      // A frozen tab may have missed that event.
      onWake(readStorage),
      link.whenLive(() => storage.set(TOKEN_KEY, token)),
      onWake(() => link.check()),
      session.start(),
    );
  }, [session, link, outbox, drafts, storage, token]);

  useEffect(() => {
    if (status.state === "refused") onSignOut(status.reason);
  }, [status, onSignOut]);

  const leave = (): void => {
    void session.leave();
    onSignOut();
  };
  if (!agents) return <Connecting failing={status.state === "retrying"} onCancel={leave} />;
  return (
    <SessionContext value={session}>
      <Shell agents={agents} onSignOut={leave} />
    </SessionContext>
  );
}

function Crashed(): ReactNode {
  return (
    <main className="centered">
      <h1>{t("This page hit an error")}</h1>
      <p className="muted">{t("Your conversations and unsent messages are safe.")}</p>
      <button type="button" className="button primary" onClick={() => location.reload()}>
        {t("Reload")}
      </button>
    </main>
  );
}
