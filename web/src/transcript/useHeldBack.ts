import { useEffect, useState } from "react";

/**
 * How many items at the start of a list to leave out for now. A long list shows its last `atFirst` at once,
 * and `perFrame` more with each frame, so that no task has to draw it all.
 */
export function useHeldBack(count: number, atFirst: number, perFrame: number): number {
  const [held, setHeld] = useState<number>();
  const most = Math.max(0, count - atFirst);
  if (held === undefined && count > 0) setHeld(most);
  useEffect(() => {
    if (!held) return;
    const frame = requestAnimationFrame(() => setHeld(Math.max(0, held - perFrame)));
    return () => cancelAnimationFrame(frame);
  }, [held, perFrame]);
  return Math.min(held ?? most, most);
}
