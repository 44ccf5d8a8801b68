import "./markdown.css";
import type { ReactNode } from "react";
import { OnDemand, useOnDemand } from "./useOnDemand";

export const renderer = new OnDemand(() => import("./Markdown"));

/** Markdown, which shows as plain text until its parser has been fetched. */
export function LazyMarkdown({ text, streaming }: { text: string; streaming: boolean }): ReactNode {
  const loaded = useOnDemand(renderer);
  if (loaded) return <loaded.Markdown text={text} streaming={streaming} />;
  return (
    <div className="markdown">
      <p className="unparsed">{text}</p>
    </div>
  );
}
