import "./markdown.css";
import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";
import remend from "remend";
import { Boundary } from "../ui/Boundary";
import { Scrollable } from "../ui/Scrollable";
import { CodeBlock } from "./CodeBlock";
import { splitChunks } from "./chunks";

const PLUGINS = [remarkGfm];

/** Anything else, relative addresses included, would act on this page or its gateway. */
const LINKABLE = /^(https?:\/\/|mailto:)/i;

function ExternalLink({ href, children }: { href: string | undefined; children: ReactNode }): ReactNode {
  if (!href || !LINKABLE.test(href)) return children;
  return (
    <a href={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

// Raw HTML is never parsed: react-markdown shows it as text.
const COMPONENTS: Components = {
  a: ({ href, children }) => <ExternalLink href={href}>{children}</ExternalLink>,
  // Loading an image would let a model send what it has read to any host.
  img: ({ src, alt }) => <ExternalLink href={src}>[image{alt ? `: ${alt}` : ""}]</ExternalLink>,
  input: ({ checked }) => <input type="checkbox" checked={checked} disabled aria-label={checked ? "Done" : "To do"} />,
  table: ({ children }) => (
    <Scrollable className="table">
      <table>{children}</table>
    </Scrollable>
  ),
  pre: ({ node }) => {
    const code = node?.children[0];
    if (code?.type !== "element") return null;
    const language = /language-([^\s,]+)/.exec(String(code.properties.className))?.[1] ?? "";
    const text = code.children.map((child) => (child.type === "text" ? child.value : "")).join("");
    return <CodeBlock language={language} code={text.replace(/\n$/, "")} />;
  },
};

const Chunk = memo(function Chunk({ text }: { text: string }): ReactNode {
  return (
    // Absurdly deep nesting overflows the parser's stack.
    <Boundary fallback={<p className="unparsed">{text}</p>}>
      <ReactMarkdown remarkPlugins={PLUGINS} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </Boundary>
  );
});

/** Untrusted Markdown. While it streams, syntax that is still open is closed, so that no asterisks flash by. */
export const Markdown = memo(function Markdown({ text, streaming }: { text: string; streaming: boolean }): ReactNode {
  const chunks = splitChunks(text);
  if (streaming) chunks.push(remend(chunks.pop() ?? "", { linkMode: "text-only", katex: false }));
  return (
    <div className="markdown">
      {chunks.map((chunk, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: chunks are only ever appended
        <Chunk key={index} text={chunk} />
      ))}
    </div>
  );
});
