import {
  ArrowDown,
  ArrowLeft,
  ArrowRight,
  ArrowUp,
  CornerDownLeft,
  type LucideIcon,
  TextCursorInput,
} from "lucide-react";
import { type FormEvent, type MouseEvent, type ReactNode, useRef } from "react";
import { t } from "../i18n/t";
import { useStoreNow } from "../state/useStore";
import { IconButton } from "../ui/IconButton";
import { type Arrow, arrowKey, straighten } from "./keys";
import type { Screen } from "./screen";

const ARROWS: [arrow: Arrow, label: string, icon: LucideIcon][] = [
  ["Left", t("Left"), ArrowLeft],
  ["Down", t("Down"), ArrowDown],
  ["Up", t("Up"), ArrowUp],
  ["Right", t("Right"), ArrowRight],
];

/** Keeps the focus in the input line, and so the keyboard open. */
function keepFocus(event: MouseEvent): void {
  event.preventDefault();
}

/** The keys that a phone lacks, and a line in which its keyboard may correct a word before anything is sent. */
export function TouchKeys({ screen }: { screen: Screen }): ReactNode {
  const input = useRef<HTMLInputElement>(null);
  const ctrl = useStoreNow(screen.ctrl);

  /** Sends the line and then a key. If that fails the line stays. */
  const flush = (key: string): void => {
    if (input.current && screen.type(straighten(input.current.value) + key)) input.current.value = "";
    screen.ctrl.set(false);
  };
  const submit = (event: FormEvent): void => {
    event.preventDefault();
    flush("\r");
  };
  const toggleCtrl = (): void => {
    flush("");
    screen.ctrl.set(!ctrl);
    input.current?.focus();
  };
  const typed = ({ currentTarget: line }: FormEvent<HTMLInputElement>): void => {
    if (!ctrl || !line.value) return;
    screen.type(screen.releaseCtrl(line.value.slice(-1)));
    line.value = line.value.slice(0, -1);
  };
  const key = (label: string, press: () => void, content: ReactNode = label, pressed?: boolean): ReactNode => (
    <button key={label} type="button" aria-label={label} aria-pressed={pressed} onMouseDown={keepFocus} onClick={press}>
      {content}
    </button>
  );

  return (
    <div className="touch-keys">
      <div className="key-row" role="toolbar" aria-label={t("Keys")}>
        {key("Esc", () => flush("\x1b"))}
        {key("Tab", () => flush("\t"))}
        {key("Ctrl", toggleCtrl, "Ctrl", ctrl)}
        {key("Ctrl-C", () => screen.type("\x03"), "^C")}
        {ARROWS.map(([arrow, label, Icon]) =>
          key(label, () => flush(arrowKey(arrow, screen.applicationArrows, ctrl)), <Icon />),
        )}
      </div>
      <form className="input-line" onSubmit={submit}>
        <input
          ref={input}
          aria-label={t("Input line")}
          placeholder={ctrl ? t("Type a letter to send with Ctrl") : t("Type a command")}
          autoCapitalize="off"
          autoComplete="off"
          enterKeyHint="send"
          onInput={typed}
          onKeyDown={({ key, currentTarget }) => key === "Backspace" && !currentTarget.value && screen.type("\x7f")}
        />
        <IconButton
          label={t("Type without Enter")}
          icon={TextCursorInput}
          onMouseDown={keepFocus}
          onClick={() => flush("")}
        />
        <IconButton label={t("Enter")} icon={CornerDownLeft} className="enter" type="submit" onMouseDown={keepFocus} />
      </form>
    </div>
  );
}
