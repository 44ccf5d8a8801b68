import { FitAddon } from "@xterm/addon-fit";
import { type IFunctionIdentifier, Terminal } from "@xterm/xterm";
import type { TerminalSession } from "../gen/patchbay/v2/terminal_pb";
import { t } from "../i18n/t";
import { type Stop, Store, stopAll } from "../state/store";
import { Attachment, type Size } from "./attachment";
import { Backlog, MAX_ROWS, SCROLLBACK_LINES } from "./backlog";
import { withCtrl } from "./keys";
import type { TerminalLink } from "./link";
import { pageTheme } from "./theme";

/** The sizes that an agent accepts. */
const SMALLEST: Size = { cols: 20, rows: 6 };
const LARGEST: Size = { cols: 400, rows: MAX_ROWS };
/** A shell draws its prompt again on each resize, so a window that is being dragged waits until it rests. */
const RESIZE_PAUSE_MS = 80;

// What xterm.js itself says to a screen reader.
Terminal.strings.promptLabel = t("Terminal input");
Terminal.strings.tooMuchOutput = t("Too much output to announce, navigate to rows manually to read");

/** The sequences with which a program asks a terminal who it is, where its cursor is and what it can do. */
const QUESTIONS: IFunctionIdentifier[] = [
  { final: "c" },
  { prefix: ">", final: "c" },
  { final: "n" },
  { prefix: "?", final: "n" },
  { intermediates: "$", final: "p" },
  { prefix: "?", intermediates: "$", final: "p" },
];
const COLOUR_QUESTIONS = [4, 10, 11, 12];

export interface ScreenOptions {
  /** This page has just made the session, so its first output is not old. */
  fresh: boolean;
  touch: boolean;
}

/**
 * One session, drawn by xterm.js. A session has one size, that of the viewer who used it last. Other viewers
 * follow that size and leave programs' questions to that viewer, so that each gets one answer.
 */
export class Screen {
  readonly attachment: Attachment;
  /** The on-screen Ctrl key is down, for one key. */
  readonly ctrl = new Store(false);

  private readonly terminal: Terminal;
  private readonly fitter = new FitAddon();
  private readonly encoder = new TextEncoder();
  private fitted: Size | undefined;
  private replaying = false;
  private visible = false;

  constructor(
    link: TerminalLink,
    { id, projectPathKey, cols, rows }: TerminalSession,
    private readonly options: ScreenOptions,
  ) {
    this.terminal = new Terminal({
      cols,
      rows,
      scrollback: SCROLLBACK_LINES,
      fontFamily: getComputedStyle(document.documentElement).getPropertyValue("--mono"),
      fontSize: options.touch ? 12 : 13,
      lineHeight: 1.15,
      minimumContrastRatio: 4.5,
      theme: pageTheme(),
    });
    const backlog = new Backlog((bytes, replayed, done) => {
      this.replaying = replayed && !options.fresh;
      this.terminal.write(bytes, done);
    });
    this.attachment = new Attachment(link, id, projectPathKey, backlog);
  }

  get applicationArrows(): boolean {
    return this.terminal.modes.applicationCursorKeysMode;
  }

  open(host: HTMLElement): Stop {
    const { terminal, attachment } = this;
    terminal.loadAddon(this.fitter);
    terminal.open(host);
    // Typing into xterm.js itself, a phone's keyboard sends a corrected word twice.
    if (this.options.touch) terminal.textarea?.setAttribute("inputmode", "none");
    terminal.onData((text) => this.send(this.ctrl.value && text.length === 1 ? this.releaseCtrl(text) : text));
    terminal.onBinary((text) => attachment.input(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    terminal.onKey(() => this.claim());
    terminal.attachCustomKeyEventHandler((event) => !this.isForBrowser(event));
    this.screenQuestions();

    const owner = new AbortController();
    host.addEventListener("focusin", () => this.claim(), owner);
    const retheme = (): void => {
      terminal.options.theme = pageTheme();
    };
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", retheme, owner);
    this.scrollByTouch(host, owner);
    let resting: ReturnType<typeof setTimeout> | undefined;
    const observer = new ResizeObserver(() => {
      clearTimeout(resting);
      resting = setTimeout(() => this.fit(), RESIZE_PAUSE_MS);
    });
    observer.observe(host);
    return stopAll(
      attachment.status.subscribe(() => this.fit()),
      attachment.start(),
      () => {
        clearTimeout(resting);
        observer.disconnect();
        owner.abort();
        terminal.dispose();
      },
    );
  }

  setVisible(visible: boolean): void {
    this.visible = visible;
    this.fit();
  }

  setReadAloud(on: boolean): void {
    this.terminal.options.screenReaderMode = on;
  }

  focus(): void {
    this.terminal.focus();
  }

  /** Takes the size that the agent reports. */
  follow({ cols, rows }: Size): void {
    this.terminal.resize(cols, rows);
  }

  /** Sends text from the on-screen keys, and reports whether it went. */
  type(text: string): boolean {
    this.claim();
    this.terminal.scrollToBottom();
    return this.send(text);
  }

  releaseCtrl(key: string): string {
    this.ctrl.set(false);
    return withCtrl(key);
  }

  private send(text: string): boolean {
    return this.attachment.input(this.encoder.encode(text));
  }

  private get inCharge(): boolean {
    return this.fitted?.cols === this.terminal.cols && this.fitted.rows === this.terminal.rows;
  }

  private fit(): void {
    const room = this.visible ? this.fitter.proposeDimensions() : undefined;
    if (!room?.cols || !room.rows) return;
    const clamp = (side: keyof Size): number => Math.min(Math.max(room[side], SMALLEST[side]), LARGEST[side]);
    this.fitted = { cols: clamp("cols"), rows: clamp("rows") };
    this.claim();
  }

  private claim(): void {
    if (!this.fitted || this.inCharge || this.attachment.status.value.state !== "live") return;
    this.attachment.resize(this.fitted);
    this.follow(this.fitted);
  }

  /** A handler that returns true keeps xterm.js from answering. An answer out of turn would be taken for typing. */
  private screenQuestions(): void {
    const { parser } = this.terminal;
    const silent = (): boolean => this.replaying || !this.inCharge;
    for (const question of QUESTIONS) parser.registerCsiHandler(question, silent);
    for (const code of COLOUR_QUESTIONS) parser.registerOscHandler(code, (data) => data.includes("?") && silent());
    parser.registerDcsHandler({ intermediates: "$", final: "q" }, silent);
  }

  /** Ctrl-C copies while there is a selection, and Shift-Escape lets the keyboard leave the terminal. */
  private isForBrowser(event: KeyboardEvent): boolean {
    if (event.key === "Escape" && event.shiftKey) {
      this.terminal.element?.closest(".panel")?.querySelector<HTMLElement>("[aria-selected=true]")?.focus();
      return true;
    }
    if (!event.ctrlKey || event.key !== "c" || !this.terminal.hasSelection()) return false;
    // The next Ctrl-C interrupts.
    setTimeout(() => this.terminal.clearSelection());
    return true;
  }

  /** xterm.js scrolls for a wheel, but not for a finger. */
  private scrollByTouch(host: HTMLElement, { signal }: AbortController): void {
    let lastY = 0;
    const start = ({ clientY }: PointerEvent): void => {
      lastY = clientY;
    };
    const move = ({ pointerType, clientY }: PointerEvent): void => {
      if (pointerType !== "touch") return;
      const rowHeight = host.clientHeight / (this.fitted ?? this.terminal).rows;
      const lines = Math.trunc((lastY - clientY) / rowHeight);
      lastY -= lines * rowHeight;
      this.terminal.scrollLines(lines);
    };
    host.addEventListener("pointerdown", start, { signal });
    host.addEventListener("pointermove", move, { signal });
  }
}
