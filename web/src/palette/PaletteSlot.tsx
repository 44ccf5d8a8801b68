import "./palette.css";
import { Command } from "lucide-react";
import { lazy, type ReactNode, Suspense, useEffect, useState } from "react";
import { t } from "../i18n/t";
import { Store } from "../state/store";
import { useStoreNow } from "../state/useStore";
import { Dialog } from "../ui/Dialog";
import { Lazy } from "../ui/Lazy";
import type { ShellActions } from "./useCommands";

const Palette = lazy(() => import("./Palette"));

const APPLE = /Mac|iPhone|iPad/.test(navigator.userAgent);
const shown = new Store(false);

export function PaletteButton(): ReactNode {
  return (
    <button
      type="button"
      className="nav-item"
      aria-keyshortcuts={APPLE ? "Meta+K" : "Control+K"}
      // A drawer that this click closes must first give the focus back.
      onClick={() => setTimeout(() => shown.set(true))}
    >
      <Command /> {t("Commands")} <kbd aria-hidden>{APPLE ? "⌘K" : "Ctrl K"}</kbd>
    </button>
  );
}

/** Opens the command palette on Ctrl-K or ⌘K. */
export function PaletteSlot(actions: ShellActions): ReactNode {
  useEffect(() => {
    const toggle = (event: KeyboardEvent): void => {
      if (!isPaletteKey(event)) return;
      event.preventDefault();
      // Over another dialog, a command would act on a page that cannot be seen.
      shown.set(!document.querySelector("dialog:modal"));
    };
    window.addEventListener("keydown", toggle);
    return () => window.removeEventListener("keydown", toggle);
  }, []);
  return useStoreNow(shown) && <PaletteDialog {...actions} />;
}

function isPaletteKey({ key, ctrlKey, metaKey, shiftKey, altKey, target }: KeyboardEvent): boolean {
  // On a Mac, and in a shell, Ctrl-K cuts the rest of the line.
  if (!(APPLE ? metaKey : ctrlKey) || shiftKey || altKey || key.toLowerCase() !== "k") return false;
  return !(target instanceof Element && target.closest(".xterm"));
}

function PaletteDialog(actions: ShellActions): ReactNode {
  const [typed, setTyped] = useState("");
  const close = (): void => shown.set(false);
  // What is typed while the code is on its way is kept, and does not land in the composer.
  const early = <input aria-label={t("Command")} value={typed} onChange={({ target }) => setTyped(target.value)} />;
  return (
    <Dialog title={t("Commands")} className="palette" onClose={close}>
      <Lazy>
        <Suspense fallback={early}>
          <Palette actions={actions} typed={typed} onType={setTyped} onClose={close} />
        </Suspense>
      </Lazy>
    </Dialog>
  );
}
