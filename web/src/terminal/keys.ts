const ARROWS = { Up: "A", Down: "B", Right: "C", Left: "D" };

export type Arrow = keyof typeof ARROWS;

/** Full-screen programs switch the arrows to another form, the application mode. */
export function arrowKey(arrow: Arrow, applicationMode: boolean, ctrl: boolean): string {
  return `\x1b${ctrl ? "[1;5" : applicationMode ? "O" : "["}${ARROWS[arrow]}`;
}

/** What a key sends while Ctrl is held. One that has no control code stays itself. */
export function withCtrl(key: string): string {
  if (key === " ") return "\0";
  if (key === "?") return "\x7f";
  return /^[a-z@[\\\]^_]$/i.test(key) ? String.fromCharCode(key.charCodeAt(0) & 0x1f) : key;
}

/** A phone's keyboard curls quotes and joins dashes, which a shell would not understand. */
export function straighten(line: string): string {
  return line.replace(/[‘’]/g, "'").replace(/[“”]/g, '"').replaceAll("—", "--").replaceAll("\u00a0", " ");
}
