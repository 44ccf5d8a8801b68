interface KeyPress {
  key: string;
  keyCode: number;
  isComposing: boolean;
  shiftKey: boolean;
  ctrlKey: boolean;
  metaKey: boolean;
}

/** Safari ends the composition before the Enter that confirms it; only this key code gives that Enter away. */
const IME_KEY_CODE = 229;

/** Whether a key belongs to the input method, and so means nothing to the page. */
export function isImeKey(press: Pick<KeyPress, "isComposing" | "keyCode">): boolean {
  return press.isComposing || press.keyCode === IME_KEY_CODE;
}

/** Enter sends, except on a touch keyboard, which has no other way to break a line. */
export function isSendKey(press: KeyPress, touch: boolean): boolean {
  if (press.key !== "Enter" || isImeKey(press)) return false;
  return press.ctrlKey || press.metaKey || (!touch && !press.shiftKey);
}
