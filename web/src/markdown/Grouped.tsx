import { type ComponentType, memo, type ReactNode } from "react";

/** About a phone's screen of text: the last group is painted again for every token. */
const GROUP_SIZE = 4;

interface GroupedProps {
  texts: string[];
  /** The first piece to draw. */
  from: number;
  /** Whether the last piece may still grow. */
  growing: boolean;
  Piece: ComponentType<{ text: string; growing: boolean }>;
}

/** Draws pieces in groups, so that for a change to the last one React and the browser pass over whole groups. */
export function Grouped({ texts, from, growing, Piece }: GroupedProps): ReactNode {
  const groups: ReactNode[] = [];
  for (let start = 0; start < texts.length; start += GROUP_SIZE) {
    const end = start + GROUP_SIZE;
    if (end <= from) continue;
    const own = { texts: texts.slice(start, end), from: Math.max(0, from - start), Piece };
    groups.push(<Group key={start} {...own} growing={growing && end >= texts.length} />);
  }
  return groups;
}

const Group = memo(function Group({ texts, from, growing, Piece }: GroupedProps): ReactNode {
  return (
    <div className="pieces">
      {texts.map(
        (text, index) =>
          // biome-ignore lint/suspicious/noArrayIndexKey: pieces are only ever appended
          index >= from && <Piece key={index} text={text} growing={growing && index === texts.length - 1} />,
      )}
    </div>
  );
}, isSameGroup);

function isSameGroup(a: GroupedProps, b: GroupedProps): boolean {
  const sameTexts = a.texts.length === b.texts.length && a.texts.every((text, index) => text === b.texts[index]);
  return sameTexts && a.from === b.from && a.growing === b.growing && a.Piece === b.Piece;
}
