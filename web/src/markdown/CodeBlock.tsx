import "./code.css";
import { memo, type ReactNode, useEffect } from "react";
import { Store } from "../state/store";
import { useStore } from "../state/useStore";
import { CopyButton } from "../ui/CopyButton";
import { Scrollable } from "../ui/Scrollable";

/** A block that is streaming is highlighted again each frame, so a longer one stays plain. */
const MAX_HIGHLIGHTED_LENGTH = 20_000;

const highlighter = new Store<typeof import("./highlight") | undefined>(undefined);

function loadHighlighter(): void {
  import("./highlight").then(
    (loaded) => highlighter.set(loaded),
    () => undefined, // Code reads well enough without colour.
  );
}

export const CodeBlock = memo(function CodeBlock({ language, code }: { language: string; code: string }): ReactNode {
  const loaded = useStore(highlighter);
  const wanted = language !== "" && code.length <= MAX_HIGHLIGHTED_LENGTH;
  useEffect(() => {
    if (wanted && !loaded) loadHighlighter();
  }, [wanted, loaded]);
  return (
    <div className="code-block">
      <div className="code-head" data-language={language}>
        <CopyButton label="Copy code" text={code} />
      </div>
      <Scrollable className="code-body">
        <pre>
          <code>{wanted && loaded ? loaded.highlight(language, code) : code}</code>
        </pre>
      </Scrollable>
    </div>
  );
});
