import { Menu, X } from "lucide-react";
import { createContext, type MouseEvent, type ReactNode, use, useCallback, useRef } from "react";
import { t } from "../i18n/t";
import { InboxHint } from "../inbox/InboxLink";
import { LinkBadge } from "../link/LinkBadge";
import { ReleaseButton } from "../pwa/ReleaseButton";
import { IconButton } from "../ui/IconButton";
import { Logo } from "../ui/Logo";
import { useMediaQuery } from "../ui/useMediaQuery";

const OpenDrawer = createContext<(() => void) | undefined>(undefined);

/** A sidebar beside the page, or on a narrow screen a drawer over it. */
export function Layout({ sidebar, children }: { sidebar: ReactNode; children: ReactNode }): ReactNode {
  const narrow = useMediaQuery("(max-width: 820px)");
  const drawer = useRef<HTMLDialogElement>(null);
  const open = useCallback(() => drawer.current?.showModal(), []);
  const close = (): void => drawer.current?.close();
  const closeOnLeaving = ({ target }: MouseEvent): void => {
    if (target === drawer.current || (target instanceof Element && target.closest("a, .nav-item:not(.stays)"))) close();
  };

  const panel = (
    <nav className="sidebar" aria-label={t("Sidebar")}>
      <div className="brand">
        <Logo size={24} /> <span>Patchbay</span>
        {narrow && <IconButton label={t("Close menu")} icon={X} onClick={close} />}
      </div>
      {sidebar}
    </nav>
  );
  return (
    <div className="layout">
      {narrow ? (
        // biome-ignore lint/a11y/useKeyWithClickEvents: a modal dialog closes on Escape by itself
        <dialog ref={drawer} className="drawer" aria-label={t("Menu")} onClick={closeOnLeaving}>
          {panel}
        </dialog>
      ) : (
        panel
      )}
      <OpenDrawer value={narrow ? open : undefined}>{children}</OpenDrawer>
    </div>
  );
}

interface PageProps {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, actions, children }: PageProps): ReactNode {
  const openDrawer = use(OpenDrawer);
  return (
    <main className="page">
      <header className="page-head">
        {openDrawer && <IconButton label={t("Open menu")} icon={Menu} onClick={openDrawer} />}
        <h1>{title}</h1>
        <ReleaseButton />
        {openDrawer && <InboxHint />}
        <LinkBadge />
        {actions}
      </header>
      {children}
    </main>
  );
}
