import "./markdown.css";
import { type ReactNode, useEffect } from "react";
import { Store } from "../state/store";
import { useStore } from "../state/useStore";

const renderer = new Store<typeof import("./Markdown") | undefined>(undefined);

export function loadRenderer(): void {
  import("./Markdown").then(
    (loaded) => renderer.set(loaded),
    () => undefined, // The next answer tries again.
  );
}

/** Markdown, which shows as plain text until its parser has been fetched. */
export function LazyMarkdown({ text, streaming }: { text: string; streaming: boolean }): ReactNode {
  const loaded = useStore(renderer);
  useEffect(() => {
    if (!loaded) loadRenderer();
  }, [loaded]);
  if (loaded) return <loaded.Markdown text={text} streaming={streaming} />;
  return (
    <div className="markdown">
      <p className="unparsed">{text}</p>
    </div>
  );
}
