import "./code.css";
import { memo, type ReactNode } from "react";
import { t } from "../i18n/t";
import { CopyButton } from "../ui/CopyButton";
import { Scrollable } from "../ui/Scrollable";
import { slabs } from "./chunks";
import { OnDemand, useOnDemand } from "./useOnDemand";

/** A finished block is highlighted in one task, so a longer one stays plain. */
const MAX_HIGHLIGHTED_LENGTH = 20_000;
/** Of a growing block, only the last piece of this length is highlighted and laid out again. */
const SLAB_LENGTH = 1500;

const highlighter = new OnDemand(() => import("./highlight"));

const Slab = memo(function Slab({ language, code }: { language: string; code: string }): ReactNode {
  const loaded = useOnDemand(highlighter, language !== "");
  return <code>{language && loaded ? loaded.highlight(language, code) : code}</code>;
});

interface CodeBlockProps {
  language: string;
  code: string;
  growing?: boolean;
}

export const CodeBlock = memo(function CodeBlock({ language, code, growing }: CodeBlockProps): ReactNode {
  const colours = code.length <= MAX_HIGHLIGHTED_LENGTH ? language : "";
  const pieces = colours && !growing ? [code] : slabs(code, SLAB_LENGTH);
  return (
    <div className="code-block">
      <div className="code-head" data-language={language}>
        <CopyButton label={t("Copy code")} text={code} />
      </div>
      <Scrollable className="code-body">
        <pre>
          {pieces.map((piece, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: pieces are only ever appended
            <Slab key={index} language={colours} code={piece} />
          ))}
        </pre>
      </Scrollable>
    </div>
  );
});
