import "./markdown.css";
import { memo, type ReactNode, useState } from "react";
import { useHeldBack } from "../transcript/useHeldBack";
import { Boundary } from "../ui/Boundary";
import { CodeBlock } from "./CodeBlock";
import { Chunker, codeIn, slabs } from "./chunks";
import { drawMarkdown } from "./draw";
import { Grouped } from "./Grouped";
import { OnDemand, useOnDemand } from "./useOnDemand";

/** Of a growing block that cannot be cut, such as a table, what lies beyond this is plain until the block ends. */
const MAX_GROWING_LENGTH = 4000;
const CHUNKS_AT_FIRST = 6;
const CHUNKS_PER_FRAME = 3;

const mender = new OnDemand(() => import("remend"));

const Parsed = memo(function Parsed({ text }: { text: string }): ReactNode {
  return drawMarkdown(text);
});

const Chunk = memo(function Chunk({ text, growing }: { text: string; growing: boolean }): ReactNode {
  const remend = useOnDemand(mender, growing)?.default;
  const fenced = codeIn(text);
  if (fenced) return <CodeBlock {...fenced} growing={growing} />;
  const [head = "", ...rest] = growing ? slabs(text, MAX_GROWING_LENGTH) : [text];
  const open = growing && rest.length === 0;
  return (
    // Absurdly deep nesting overflows the parser's stack.
    <Boundary fallback={<p className="unparsed">{text}</p>}>
      {open && head.length > 2 * MAX_GROWING_LENGTH ? (
        <p className="unparsed">{head}</p>
      ) : (
        <Parsed text={open && remend ? remend(head, { linkMode: "text-only", katex: false }) : head} />
      )}
      {rest.map((slab, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: slabs are only ever appended
        <p key={index} className="unparsed">
          {slab}
        </p>
      ))}
    </Boundary>
  );
});

/** Untrusted Markdown. While it streams, syntax that is still open is closed, so that no asterisks flash by. */
export const Markdown = memo(function Markdown({ text, streaming }: { text: string; streaming: boolean }): ReactNode {
  const [chunker] = useState(() => new Chunker());
  const pieces = chunker.split(text);
  const chunks = chunker.hasDefinitions && !streaming ? [text] : pieces;
  const heldBack = useHeldBack(chunks.length, CHUNKS_AT_FIRST, CHUNKS_PER_FRAME);
  return (
    <div className="markdown">
      <Grouped texts={chunks} from={heldBack} growing={streaming} Piece={Chunk} />
    </div>
  );
});
