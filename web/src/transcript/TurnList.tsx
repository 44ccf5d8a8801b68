import "./transcript.css";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { t } from "../i18n/t";
import { holdInPlace } from "./hold";
import { type RunProps, TurnView } from "./TurnView";
import { isActive, type Turn } from "./turn";
import { useHeldBack } from "./useHeldBack";

/** Bounds the DOM however long a conversation is. */
const MAX_DRAWN_TURNS = 40;
const STEP_TURNS = 20;
const TURNS_AT_FIRST = 3;

interface TurnListProps extends RunProps {
  turns: Turn[];
  /** Earlier turns are on their way; they too are drawn a few at a time. */
  loading?: boolean;
  /** Nothing runs or waits, so the buttons that resend a prompt show. */
  idle?: boolean;
  /** Whenever this changes, the latest turns are drawn again. */
  followKey: string;
  /** Begins with the first turns, for a reader who is new to them. */
  fromStart?: boolean;
  /** A turn to scroll to, each time that this changes. */
  sought?: { key: string };
  /** Given while the agent has older messages than these. */
  onLoadEarlier: (() => void) | undefined;
}

/** Draws a stretch of the turns: the latest, unless the user pages back. */
export function TurnList({
  turns,
  loading,
  idle,
  followKey,
  fromStart,
  sought,
  onLoadEarlier,
  ...run
}: TurnListProps): ReactNode {
  const [paged, setPaged] = useState({ followKey, lastKey: (fromStart && turns[MAX_DRAWN_TURNS - 1]?.key) || "" });
  const list = useRef<HTMLDivElement>(null);
  const anchor = useRef<{ element: Element; top: number; firstKey: string | undefined }>(undefined);
  const lastIndex = paged.followKey === followKey ? turns.findIndex((turn) => turn.key === paged.lastKey) : -1;
  const end = lastIndex < 0 ? turns.length : lastIndex + 1;
  const start = Math.max(0, end - MAX_DRAWN_TURNS);
  const heldBack = useHeldBack(lastIndex < 0 && !fromStart && !sought && !loading ? end - start : 0, TURNS_AT_FIRST, 1);
  const firstKey = turns[start]?.key;

  // Keeps the turn beside the pressed button where it was; not every browser anchors scrolling by itself.
  useLayoutEffect(() => {
    if (!anchor.current || anchor.current.firstKey === firstKey) return;
    const { element, top } = anchor.current;
    anchor.current = undefined;
    return holdInPlace(element, top);
  }, [firstKey]);

  const [pagedTo, setPagedTo] = useState<typeof sought>();
  if (sought !== pagedTo) {
    const index = turns.findIndex((turn) => turn.key === sought?.key);
    const last = index + STEP_TURNS < turns.length - 1 ? turns[index + STEP_TURNS] : undefined;
    setPagedTo(sought);
    if (index >= 0) setPaged({ followKey, lastKey: last?.key ?? "" });
  }
  useLayoutEffect(() => {
    const turn = pagedTo && list.current?.querySelector(".sought");
    if (!turn) return;
    turn.dispatchEvent(new Event("reveal", { bubbles: true }));
    return holdInPlace(turn, turn.getBoundingClientRect().top);
  }, [pagedTo]);

  const page = (newEnd: number, element: Element | null | undefined): void => {
    if (element) anchor.current = { element, top: element.getBoundingClientRect().top, firstKey };
    setPaged({ followKey, lastKey: newEnd < turns.length ? (turns[newEnd - 1]?.key ?? "") : "" });
  };
  const showEarlier = (): void => {
    if (start < STEP_TURNS) onLoadEarlier?.();
    const roomNeeded = Math.max(0, end - start + STEP_TURNS - MAX_DRAWN_TURNS);
    page(end - (onLoadEarlier ? roomNeeded : Math.min(start, roomNeeded)), list.current?.children[1]);
  };

  return (
    <>
      {heldBack === 0 && (start > 0 || onLoadEarlier) && (
        <button type="button" className="button pager" onClick={showEarlier}>
          {t("Show earlier messages")}
        </button>
      )}
      <div ref={list} className={idle ? "turns idle" : "turns"}>
        {turns.slice(start + heldBack, end).map((turn) => (
          <TurnView
            key={turn.key}
            turn={turn}
            last={turn === turns.at(-1)}
            sought={turn.key === sought?.key}
            {...(isActive(turn) && run)}
          />
        ))}
      </div>
      {end < turns.length && (
        <button
          type="button"
          className="button pager"
          onClick={() => page(end + STEP_TURNS, list.current?.lastElementChild)}
        >
          {t("Show later messages")}
        </button>
      )}
    </>
  );
}
