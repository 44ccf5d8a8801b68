import type { Stop } from "../state/store";

/** Time for the turns that have just come into sight to be laid out. */
const HOLD_MS = 1500;

/**
 * Scrolls a turn to `top` in the window, and keeps it there for a moment or until the user acts. Turns that were
 * out of sight have guessed heights, and the browser may anchor the view on one of those as it takes its real one.
 */
export function holdInPlace(turn: Element, top: number): Stop {
  const place = (): void => turn.closest(".scroller")?.scrollBy(0, turn.getBoundingClientRect().top - top);
  const observer = new ResizeObserver(place);
  const owner = new AbortController();
  const release = (): void => {
    observer.disconnect();
    owner.abort();
    clearTimeout(timer);
  };
  const timer = setTimeout(release, HOLD_MS);
  for (const type of ["wheel", "pointerdown", "keydown"]) window.addEventListener(type, release, owner);
  if (turn.parentElement) observer.observe(turn.parentElement);
  place();
  return release;
}
