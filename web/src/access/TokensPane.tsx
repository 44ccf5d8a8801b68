import { KeyRound, Plus, QrCode, Smartphone } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useSession } from "../app/context";
import { t } from "../i18n/t";
import { useStore } from "../state/useStore";
import { Confirm } from "../ui/Confirm";
import { formatMoment } from "../ui/format";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { listTokens, type Token } from "./access";
import { NewTokenDialog } from "./NewTokenDialog";
import { PairDialog } from "./PairDialog";
import { useListing } from "./useListing";

/** The paired devices, or the other tokens. The two differ only in how they are made. */
export function TokensPane({ devices }: { devices: boolean }): ReactNode {
  const { api } = useSession();
  const { value, problem, refresh } = useListing(listTokens);
  const [adding, setAdding] = useState(false);
  const [revoking, setRevoking] = useState<Token>();
  if (!value) return <Pending problem={problem} />;
  const tokens = value.filter(({ device }) => device === devices);
  const Icon = devices ? Smartphone : KeyRound;
  const added = { onChange: refresh, onClose: () => setAdding(false) };
  return (
    <>
      <div className="access-lead">
        <p className="muted">
          {devices
            ? t("A QR code signs a phone in once. The phone then has a token of its own, which you can revoke here.")
            : t("Tokens let scripts and other people in, each with only what you allow.")}
        </p>
        <button type="button" className="button primary" onClick={() => setAdding(true)}>
          {devices ? <QrCode /> : <Plus />} {devices ? t("Pair a device") : t("Add a token")}
        </button>
      </div>
      {tokens.length === 0 && <p>{devices ? t("No device is paired yet.") : t("There are no tokens yet.")}</p>}
      <Problem text={problem} />
      <ul className="access-list" aria-label={devices ? t("Paired devices") : t("Tokens")}>
        {tokens.map((token) => (
          <li key={token.id}>
            <Icon />
            <Description token={token} />
            <button
              type="button"
              className="button"
              aria-label={t("Revoke {name}", { name: token.name })}
              onClick={() => setRevoking(token)}
            >
              {t("Revoke")}
            </button>
          </li>
        ))}
      </ul>
      {adding && (devices ? <PairDialog devices={tokens} {...added} /> : <NewTokenDialog {...added} />)}
      {revoking && (
        <Confirm
          title={t("Revoke {name}?", { name: revoking.name })}
          verb={t("Revoke")}
          onConfirm={() => api("DELETE", `tokens/${revoking.id}`).then(refresh)}
          onClose={() => setRevoking(undefined)}
        >
          {revoking.current
            ? t("This page uses it, so you will be signed out.")
            : t("It is signed out at once and gets no more notifications. Runs that it started go on.")}
        </Confirm>
      )}
    </>
  );
}

function Description({ token: { name, scopes, agents, createdAt, expiresAt, current } }: { token: Token }): ReactNode {
  const known = useStore(useSession().directory.agents);
  const reach = agents.map((agentId) => known?.find(({ id }) => id === agentId)?.name ?? agentId).join(", ");
  const expiry =
    expiresAt &&
    (expiresAt < new Date() ? t("It has expired.") : t("Expires: {time}", { time: formatMoment(expiresAt) }));
  return (
    <div>
      <strong>{name}</strong> {current && <small>{t("This page uses it.")}</small>}
      <small className="access-facts">
        {[scopes.join(", "), reach || t("All agents"), t("Added: {time}", { time: formatMoment(createdAt) }), expiry]
          .filter(Boolean)
          .join(" · ")}
      </small>
    </div>
  );
}
