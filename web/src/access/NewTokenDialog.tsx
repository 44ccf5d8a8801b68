import { type FormEvent, type ReactNode, useState } from "react";
import { useSession } from "../app/context";
import { t } from "../i18n/t";
import { asString } from "../state/json";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { MAX_NAME_LENGTH, readAddress, type Terms, termsBody } from "./access";
import { SecretDialog } from "./SecretDialog";
import { TermsFields } from "./TermsFields";

export function NewTokenDialog({ onChange, onClose }: { onChange(): void; onClose(): void }): ReactNode {
  const { api, pageUrl } = useSession();
  const [name, setName] = useState("");
  const [terms, setTerms] = useState<Terms>({ scopes: ["read"], agentId: "", expiresInDays: 0 });
  const [secret, setSecret] = useState("");
  const action = useAction();
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    void action.run(async () => {
      setSecret(asString((await api("POST", "tokens", { name, ...termsBody(terms) })).token));
      onChange();
    });
  };

  if (secret) {
    const parts: [string, string][] = [
      [t("This is the token:"), secret],
      [t("This link signs a browser in with it:"), `${readAddress(pageUrl)}/#token=${secret}`],
    ];
    return <SecretDialog title={t("The new token")} parts={parts} onClose={onClose} />;
  }
  return (
    <Dialog title={t("Add a token")} onClose={onClose}>
      <form className="stack" onSubmit={submit}>
        <Field label={t("Name")} value={name} maxLength={MAX_NAME_LENGTH} onText={setName} />
        <TermsFields terms={terms} onTerms={setTerms} />
        <Problem text={action.problem} />
        <div className="buttons">
          <button type="submit" className="button primary" disabled={action.busy || !name.trim()}>
            {t("Add")}
          </button>
        </div>
      </form>
    </Dialog>
  );
}
