import type { ITheme } from "@xterm/xterm";

/** The page's own colours. xterm.js corrects any others that have too little contrast. */
export function pageTheme(): ITheme {
  const style = getComputedStyle(document.documentElement);
  const colour = (name: string): string => style.getPropertyValue(`--${name}`).trim();
  return {
    background: colour("page"),
    foreground: colour("text"),
    cursor: colour("accent"),
    cursorAccent: colour("page"),
    selectionBackground: colour("line-strong"),
    red: colour("danger"),
    green: colour("success"),
    yellow: colour("warning"),
    blue: colour("code-name"),
    magenta: colour("code-keyword"),
    cyan: colour("accent"),
  };
}
