import "./share.css";
import { Unlink } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { t } from "../i18n/t";
import { type TurnActions, TurnActionsContext } from "../transcript/actions";
import { TurnList } from "../transcript/TurnList";
import { Hero } from "../ui/Hero";
import { Logo } from "../ui/Logo";
import { Spinner } from "../ui/Spinner";
import { fetchShare, type Share } from "./share";

const READ_ONLY: TurnActions = { visitor: true };

/** Shows a shared conversation to anyone who has its link. */
export function SharePage({ root, token }: { root: URL; token: string }): ReactNode {
  const [share, setShare] = useState<Share>();
  useEffect(() => void fetchShare(root, token).then(setShare), [root, token]);

  const title = (share && "title" in share && share.title) || t("Shared conversation");
  useEffect(() => {
    document.title = title;
  }, [title]);

  return (
    <div className="layout shared">
      <meta name="robots" content="noindex" />
      <main className="page">
        <header className="page-head">
          <Logo size={24} />
          <h1>{title}</h1>
          <small>{t("Read-only")}</small>
        </header>
        {share && "problem" in share ? (
          <Hero icon={Unlink} title={t("Nothing to show")}>
            <p className="muted">{share.problem}</p>
          </Hero>
        ) : (
          <div className="scroller-frame">
            {/* biome-ignore lint/a11y/noNoninteractiveTabindex: lets a keyboard scroll the conversation */}
            <section className="scroller" aria-label={t("Conversation")} tabIndex={0}>
              <div className="scroller-content">
                <p className="note">
                  {t("This is a shared conversation with an AI assistant. You can read it, but not reply.")}
                </p>
                <TurnActionsContext value={READ_ONLY}>
                  {share ? (
                    <TurnList turns={share.turns} fromStart followKey="" onLoadEarlier={undefined} />
                  ) : (
                    <Spinner />
                  )}
                </TurnActionsContext>
              </div>
            </section>
          </div>
        )}
      </main>
    </div>
  );
}
