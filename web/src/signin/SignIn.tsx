import "./signin.css";
import { type FormEvent, type ReactNode, useState } from "react";
import { LanguagePicker } from "../i18n/LanguagePicker";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { describeError } from "../link/errors";
import { Field } from "../ui/Field";
import { Logo } from "../ui/Logo";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import { pairingCodeInUrl, readPastedToken } from "./token";

interface SignInProps {
  /** The gateway's reason for refusing the last token. */
  refusal: string | undefined;
  onToken(token: string): void;
  /** Turns to pairing, with the code if the user has given one. */
  onPair(code: string): void;
}

export function SignIn({ refusal, onToken, onPair }: SignInProps): ReactNode {
  const [pasted, setPasted] = useState("");
  const [problem, setProblem] = useState(refusal === undefined ? "" : describeRefusal(refusal));

  const submit = (event: FormEvent): void => {
    event.preventDefault();
    try {
      const code = pairingCodeInUrl(pasted);
      if (code === undefined) onToken(readPastedToken(pasted));
      else onPair(code);
    } catch (error) {
      setProblem(describeError(error));
    }
  };

  return (
    <main className="centered signin">
      <form className="card" onSubmit={submit}>
        <Logo size={44} />
        <h1>{t("Sign in to Patchbay")}</h1>
        <p className="muted">
          <Sentence
            phrase="Open the link that {command} printed when it started, or paste it here."
            values={{ command: <code>patchbay</code> }}
          />
        </p>
        <Field label={t("Token or sign-in link")} type="password" value={pasted} onText={setPasted} autoFocus />
        <Problem text={problem} />
        <button type="submit" className="button primary">
          {t("Sign in")}
        </button>
        <button type="button" className="button quiet" onClick={() => onPair("")}>
          {t("Use a pairing code")}
        </button>
        <LanguagePicker />
      </form>
    </main>
  );
}

function describeRefusal(reason: string): string {
  if (reason === "unauthorized") return t("The gateway did not accept this token. Check it and try again.");
  return t("The gateway did not accept this token: {reason}.", { reason });
}

export function Connecting({ failing, onCancel }: { failing: boolean; onCancel(): void }): ReactNode {
  return (
    <main className="centered signin">
      <Logo size={44} />
      <h1 className="connecting">
        <Spinner /> {t("Connecting…")}
      </h1>
      {failing && (
        <>
          <p className="muted" role="status">
            {t("The gateway does not answer yet. If it is behind a proxy, the proxy must pass WebSockets on.")}
          </p>
          <button type="button" className="button" onClick={onCancel}>
            {t("Sign out")}
          </button>
        </>
      )}
    </main>
  );
}
