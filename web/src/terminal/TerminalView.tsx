import { type ReactNode, useEffect, useEffectEvent, useRef, useState } from "react";
import type { TerminalSession } from "../gen/patchbay/v2/terminal_pb";
import { t } from "../i18n/t";
import { useShown } from "../state/useFetched";
import { useStore } from "../state/useStore";
import { Spinner } from "../ui/Spinner";
import { useMediaQuery } from "../ui/useMediaQuery";
import type { TerminalLink } from "./link";
import { Screen } from "./screen";
import { TouchKeys } from "./TouchKeys";

interface TerminalViewProps {
  link: TerminalLink;
  session: TerminalSession;
  selected: boolean;
  fresh: boolean;
  readAloud: boolean;
}

export function TerminalView({ link, session, selected, fresh, readAloud }: TerminalViewProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const [screen, setScreen] = useState<Screen>();
  const touch = useMediaQuery("(pointer: coarse)");
  const visible = useShown() && selected;
  const makeScreen = useEffectEvent(() => new Screen(link, session, { fresh, touch }));
  const { cols, rows } = session;

  useEffect(() => {
    if (!host.current) return;
    const made = makeScreen();
    setScreen(made);
    return made.open(host.current);
  }, []);
  useEffect(() => screen?.follow({ cols, rows }), [screen, cols, rows]);
  useEffect(() => screen?.setReadAloud(readAloud), [screen, readAloud]);
  useEffect(() => {
    screen?.setVisible(visible);
    if (visible && !touch) screen?.focus();
  }, [screen, visible, touch]);

  return (
    <section className="pane terminal-view" aria-label={session.title} hidden={!selected}>
      <div className="terminal-frame">
        <div ref={host} className="terminal-host" />
        {screen && <Status screen={screen} session={session} />}
      </div>
      {screen && touch && session.running && <TouchKeys screen={screen} />}
    </section>
  );
}

function Status({ screen, session }: { screen: Screen; session: TerminalSession }): ReactNode {
  const status = useStore(screen.attachment.status);
  if (status.state === "live" && session.running) return null;
  return (
    <p className="terminal-status" role="status">
      {status.state === "waiting" && <Spinner />}
      {status.state === "waiting" && t("Connecting…")}
      {status.state === "refused" && status.reason}
      {status.state === "live" && t("The shell ended with code {exitCode}.", { exitCode: session.exitCode })}
    </p>
  );
}
