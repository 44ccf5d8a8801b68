import { type FormEvent, type ReactNode, useState } from "react";
import { LanguagePicker } from "../i18n/LanguagePicker";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { gatewayApi } from "../link/api";
import { pairingCodeInUrl } from "../signin/token";
import { asString } from "../state/json";
import { Field } from "../ui/Field";
import { Logo } from "../ui/Logo";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { MAX_NAME_LENGTH } from "./access";

interface PairPageProps {
  /** From the address, or empty. */
  given: string;
  onToken(token: string): void;
  onCancel(): void;
}

/** Spends a pairing code. It waits for a tap, so that a link preview or a scanner's own browser does not. */
export default function PairPage({ given, onToken, onCancel }: PairPageProps): ReactNode {
  const [typed, setTyped] = useState(given);
  const [name, setName] = useState(
    () => /iPhone|iPad|Android|Windows|Mac|Linux(?!.*Android)/.exec(navigator.userAgent)?.[0] ?? "",
  );
  const action = useAction();
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    const code = pairingCodeInUrl(typed) ?? typed;
    void action.run(async () =>
      onToken(asString((await gatewayApi(location.href)("POST", "public/pair", { code, name })).token)),
    );
  };
  return (
    <main className="centered signin">
      <form className="card" onSubmit={submit}>
        <Logo size={44} />
        <h1>{t("Pair this device")}</h1>
        <p className="muted">
          <Sentence
            phrase="A code comes from {command}, or from Devices on a page that is signed in."
            values={{ command: <code>patchbay pair</code> }}
          />
        </p>
        <Field
          label={t("Pairing code")}
          value={typed}
          autoCapitalize="characters"
          autoFocus={!given}
          onText={setTyped}
        />
        <Field label={t("Name of this device")} value={name} maxLength={MAX_NAME_LENGTH} onText={setName} />
        <Problem text={action.problem} />
        <button type="submit" className="button primary" disabled={action.busy || !typed.trim()}>
          {t("Pair")}
        </button>
        <button type="button" className="button quiet" onClick={onCancel}>
          {t("Cancel")}
        </button>
        <LanguagePicker />
      </form>
    </main>
  );
}
