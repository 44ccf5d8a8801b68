import { Check, TriangleAlert } from "lucide-react";
import { type FormEvent, type ReactNode, useEffect, useState } from "react";
import { encode } from "uqr";
import { useSession } from "../app/context";
import { t } from "../i18n/t";
import { asString } from "../state/json";
import { CopyButton } from "../ui/CopyButton";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { isLoopback, readAddress, type Terms, type Token, termsBody } from "./access";
import { TermsFields } from "./TermsFields";

const ADDRESS_KEY = "public-address";
const MAX_ADDRESS_LENGTH = 500;
/** The gateway's; counted here, since this device's clock may differ from its. */
const CODE_LIFETIME_MS = 10 * 60_000;
const POLL_MS = 1_500;

interface PairDialogProps {
  devices: Token[];
  /** Has `devices` read again. */
  onChange(): void;
  onClose(): void;
}

interface Offer {
  code: string;
  link: string;
  /** The ids of the devices that were paired before it. */
  earlier: string[];
}

/** Makes a one-time code, and shows it until a device has used it. */
export function PairDialog({ devices, onChange, onClose }: PairDialogProps): ReactNode {
  const [offer, setOffer] = useState<Offer>();
  const [expired, setExpired] = useState(false);
  const paired = offer && devices.find(({ id }) => !offer.earlier.includes(id));
  const waiting = offer !== undefined && !paired;
  useEffect(() => {
    if (!waiting) return;
    const poll = setInterval(onChange, POLL_MS);
    const expiry = setTimeout(() => {
      setExpired(true);
      setOffer(undefined);
    }, CODE_LIFETIME_MS);
    return () => {
      clearInterval(poll);
      clearTimeout(expiry);
    };
  }, [waiting, onChange]);

  const take = (code: string, address: string): void =>
    setOffer({ code, link: `${address}/#pair=${code}`, earlier: devices.map(({ id }) => id) });
  return (
    <Dialog title={t("Pair a device")} onClose={onClose}>
      {!offer && <OfferForm expired={expired} onOffer={take} />}
      {waiting && <Code offer={offer} />}
      {paired && (
        <div className="stack">
          <p className="access-done" role="status">
            <Check className="success-text" /> {t("{name} is paired.", { name: paired.name })}
          </p>
          <div className="buttons">
            <button type="button" className="button primary" onClick={onClose}>
              {t("Done")}
            </button>
          </div>
        </div>
      )}
    </Dialog>
  );
}

function OfferForm({
  expired,
  onOffer,
}: {
  expired: boolean;
  onOffer(code: string, address: string): void;
}): ReactNode {
  const { api, storage, pageUrl } = useSession();
  const [typed, setTyped] = useState(() => storage.get(ADDRESS_KEY) ?? readAddress(pageUrl) ?? "");
  const [terms, setTerms] = useState<Terms>({
    scopes: ["read", "write", "approvals", "terminal"],
    agentId: "",
    expiresInDays: 0,
  });
  const action = useAction();
  const address = readAddress(typed);
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    void action.run(async () => {
      if (!address) throw new Error(t("An address looks like https://host.example or 192.168.1.20:7337."));
      storage.set(ADDRESS_KEY, address);
      onOffer(asString((await api("POST", "pairings", termsBody(terms))).code), address);
    });
  };
  const warning = address && warningFor(address);
  return (
    <form className="stack" onSubmit={submit}>
      <Field
        label={t("The gateway's address, as the phone reaches it")}
        value={typed}
        maxLength={MAX_ADDRESS_LENGTH}
        onText={setTyped}
      />
      {warning && (
        <p className="notice">
          <TriangleAlert /> <span>{warning}</span>
        </p>
      )}
      <TermsFields terms={terms} onTerms={setTerms} />
      <Problem text={action.problem || (expired ? t("The last code expired unused.") : "")} />
      <div className="buttons">
        <button type="submit" className="button primary" disabled={action.busy}>
          {t("Show the code")}
        </button>
      </div>
    </form>
  );
}

function warningFor(address: string): string {
  if (isLoopback(address)) {
    return t(
      "A phone cannot reach this address. Give your HTTPS address, or start Patchbay with --http-addr :7337 and give this machine's.",
    );
  }
  return address.startsWith("https:")
    ? ""
    : t("Without HTTPS the phone can chat, but gets no notifications and cannot install the app.");
}

function Code({ offer: { code, link } }: { offer: Offer }): ReactNode {
  const { size, data } = encode(link, { ecc: "M", border: 4 });
  const modules = data.flatMap((row, y) => row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ""))).join("");
  return (
    <div className="stack access-offer">
      <svg viewBox={`0 0 ${size} ${size}`} role="img" aria-label={t("QR code")} shapeRendering="crispEdges">
        <path fill="#fff" d={`M0 0h${size}v${size}H0z`} />
        <path fill="#000" d={modules} />
      </svg>
      <p>{t("Scan this with the phone's camera. In an installed app, choose “Use a pairing code” and type:")}</p>
      <p className="access-done">
        <output aria-label={t("Pairing code")}>{code}</output>{" "}
        <CopyButton label={t("Copy the pairing link")} text={link} />
      </p>
      <small>{t("It works once, within 10 minutes.")}</small>
    </div>
  );
}
