import { Bell, Download, LockOpen } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useSession } from "../app/context";
import { LanguagePicker } from "../i18n/LanguagePicker";
import { t } from "../i18n/t";
import { CodeBlock } from "../markdown/CodeBlock";
import { useStore } from "../state/useStore";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { useMediaQuery } from "../ui/useMediaQuery";
import { installOffer } from "./install";
import { askAndTurnOn, endSubscription, notificationStanding, type Standing, sendTest } from "./notifications";

const STANDINGS: Record<Standing, string> = {
  insecure: t("Notifications need HTTPS."),
  unsupported: t(
    "This browser cannot take notifications here. On an iPhone or iPad, install the app first and turn them on in it.",
  ),
  blocked: t("Notifications are blocked for this site. Allow them in the browser's settings, then come back."),
  off: t("Notifications are off on this device."),
  on: t("Notifications are on for this device."),
};

/** Notifications and installing: what each browser sets up for itself. */
export function DevicePane(): ReactNode {
  return (
    <>
      {!isSecureContext && <HttpsHelp />}
      <Notifications />
      <Install />
      <section className="card stack">
        <LanguagePicker />
      </section>
    </>
  );
}

function HttpsHelp(): ReactNode {
  return (
    <section className="card stack" aria-label="HTTPS">
      <p className="notice">
        <LockOpen />
        <span>
          {t("This page came over plain HTTP, where browsers allow neither notifications nor installing the app.")}
        </span>
      </p>
      <p>{t("With Tailscale, run this on the gateway's machine and open the address that it prints:")}</p>
      <CodeBlock language="" code={`tailscale serve --bg ${location.port || 7337}`} />
      <p>{t("With a domain name that points at that machine, Caddy gets a certificate by itself:")}</p>
      <CodeBlock language="" code={`caddy reverse-proxy --from patchbay.example.com --to :${location.port || 7337}`} />
    </section>
  );
}

function Notifications(): ReactNode {
  const { api } = useSession();
  const [standing, setStanding] = useState<Standing>();
  const [tested, setTested] = useState(false);
  const action = useAction();
  useEffect(() => void notificationStanding().then(setStanding), []);
  const button = (label: string, look: string, work: () => Promise<void>): ReactNode => {
    const press = async (): Promise<void> => {
      setTested(false);
      await action.run(work);
      setStanding(await notificationStanding());
    };
    return (
      <button type="button" className={`button ${look}`} disabled={action.busy} onClick={press}>
        {label}
      </button>
    );
  };
  return (
    <section className="card stack" aria-label={t("Notifications")}>
      <h2>
        <Bell /> {t("Notifications")}
      </h2>
      <p className="muted">
        {t("You are told when a run needs an answer, ends or fails, unless someone is looking at it.")}
      </p>
      <p role="status">
        {tested ? t("The push service took the test. It should show in a moment.") : standing && STANDINGS[standing]}
      </p>
      <Problem text={action.problem} />
      {standing === "off" && <div className="buttons">{button(t("Turn on"), "primary", () => askAndTurnOn(api))}</div>}
      {standing === "on" && (
        <div className="buttons">
          {button(t("Send a test"), "", () => sendTest(api).then(() => setTested(true)))}
          {button(t("Turn off"), "", () => endSubscription(api))}
        </div>
      )}
    </section>
  );
}

function Install(): ReactNode {
  const offer = useStore(installOffer);
  const installed = useMediaQuery("(display-mode: standalone)");
  const install = (): void => {
    void offer?.prompt();
    installOffer.set(undefined);
  };
  let text = t("Choose Install app or Add to Home Screen in the browser's menu. On an iPhone it is under Share.");
  if (offer) text = t("Patchbay can open in a window of its own, from an icon.");
  if (installed) text = t("This is the installed app.");
  if (!isSecureContext) text = t("Installing needs HTTPS.");
  return (
    <section className="card stack" aria-label={t("Install")}>
      <h2>
        <Download /> {t("Install the app")}
      </h2>
      <p>{text}</p>
      <p className="muted">{t("It picks up each new release of the gateway by itself.")}</p>
      {offer && (
        <div className="buttons">
          <button type="button" className="button primary" onClick={install}>
            {t("Install")}
          </button>
        </div>
      )}
    </section>
  );
}
