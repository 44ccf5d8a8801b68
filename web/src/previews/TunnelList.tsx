import { ExternalLink, RefreshCw, X } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import { useSession } from "../app/context";
import { pathKey } from "../folders/paths";
import type { TunnelStatus } from "../gen/patchbay/v2/tunnels_pb";
import { locales } from "../i18n/language";
import { t } from "../i18n/t";
import { useStore } from "../state/useStore";
import { ChoiceField } from "../ui/ChoiceField";
import { CopyButton } from "../ui/CopyButton";
import { Field } from "../ui/Field";
import { IconButton } from "../ui/IconButton";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { useWorkspace } from "../workspace/context";
import { GateNotice, useGate } from "../workspace/GateNotice";
import { changeTunnel, DEFAULT_LIFETIME_SECONDS, LIFETIMES, targetUrl, tunnelUrl } from "./tunnels";

/** All of the agent's tunnels, whichever folder they were made in: none should stay public unseen. */
export function TunnelList(): ReactNode {
  const { agentId } = useWorkspace();
  const tunnels = useStore(useSession().tunnels.byAgent).get(agentId)?.tunnels ?? [];
  const allowed = useGate("tunnels") === true;
  return (
    <section className="previews-section" aria-label={t("Dev servers")}>
      <div className="section-head">
        <h2>{t("Dev servers")}</h2>
      </div>
      <GateNotice gate="tunnels" />
      {allowed && <ExposeForm />}
      {tunnels.length > 0 && (
        <ul className="rows boxed">
          {tunnels.map((tunnel) => (
            <TunnelRow key={tunnel.id} tunnel={tunnel} allowed={allowed} />
          ))}
        </ul>
      )}
    </section>
  );
}

function ExposeForm(): ReactNode {
  const workspace = useWorkspace();
  const [typed, setTyped] = useState("");
  const [ttlSeconds, setTtlSeconds] = useState(DEFAULT_LIFETIME_SECONDS);
  const action = useAction();
  const expose = (event: FormEvent): void => {
    event.preventDefault();
    const projectPathKey = pathKey(workspace.workdir);
    void action.run(async () => {
      await changeTunnel(workspace, { action: "create", targetUrl: targetUrl(typed), ttlSeconds, projectPathKey });
      setTyped("");
    });
  };
  return (
    <>
      <form className="expose" onSubmit={expose}>
        <Field label={t("Port or address")} placeholder="5173" inputMode="url" value={typed} onText={setTyped} />
        <ChoiceField
          label={t("Expires")}
          value={ttlSeconds}
          choices={LIFETIMES}
          onChoose={(seconds) => setTtlSeconds(Number(seconds))}
        />
        <button type="submit" className="button primary" disabled={action.busy || !typed.trim()}>
          {t("Expose")}
        </button>
      </form>
      <small>
        {t("Gives a server on the agent's machine a link. Anyone who has that link can open it without signing in.")}
      </small>
      <Problem text={action.problem} />
    </>
  );
}

function TunnelRow({ tunnel, allowed }: { tunnel: TunnelStatus; allowed: boolean }): ReactNode {
  const workspace = useWorkspace();
  const url = tunnelUrl(tunnel, useSession().pageUrl);
  const action = useAction();
  const { id: tunnelId, name, local, expiresAt } = tunnel;
  const target = tunnel.targetUrl.replace(/^http:\/\/|\/$/g, "");
  const health =
    local?.status === "ok" ? t("Answering") : local?.status === "failed" ? t("Not answering") : t("Not checked yet");
  const expiry = new Date(Number(expiresAt) * 1000).toLocaleTimeString(locales, { timeStyle: "short" });
  const change = (verb: "check" | "close") => (): void =>
    void action.run(() => changeTunnel(workspace, { action: verb, tunnelId }));
  return (
    <li aria-label={target}>
      <div className="preview-row">
        <span className={local?.status === "ok" ? "dot online" : "dot"} />
        <span className="two-lines">
          <strong className="truncate">{name && name !== target ? `${name} (${target})` : target}</strong>
          <small title={local?.error}>
            {health} · {expiresAt > 0 ? t("expires at {time}", { time: expiry }) : t("never expires")}
          </small>
        </span>
        <div className="buttons">
          <IconButton
            className="small"
            label={t("Check again")}
            icon={RefreshCw}
            disabled={!allowed || action.busy}
            onClick={change("check")}
          />
          {tunnel.slug && <CopyButton label={t("Copy link")} text={url} />}
          <IconButton
            className="small"
            label={t("Stop exposing")}
            icon={X}
            disabled={!allowed || action.busy}
            onClick={change("close")}
          />
          {tunnel.slug && (
            <a className="button" href={url} target="_blank" rel="noopener noreferrer">
              {t("Open")} <ExternalLink />
            </a>
          )}
        </div>
      </div>
      <Problem text={action.problem || (tunnel.slug ? "" : (local?.error ?? ""))} />
    </li>
  );
}
