import type { Definition, List, ListItem, Nodes, Parents, Table } from "mdast";
import { fromMarkdown } from "mdast-util-from-markdown";
import { gfmFromMarkdown } from "mdast-util-gfm";
import { gfm } from "micromark-extension-gfm";
import { createElement, Fragment, type ReactNode } from "react";
import { t } from "../i18n/t";
import { Scrollable } from "../ui/Scrollable";
import { CodeBlock } from "./CodeBlock";

type Definitions = Map<string, Definition>;

const SYNTAX = { extensions: [gfm()], mdastExtensions: [gfmFromMarkdown()] };
const TAGS = { paragraph: "p", blockquote: "blockquote", emphasis: "em", strong: "strong", delete: "del" };
const HOLDS_BLOCKS = new Set(["root", "blockquote", "listItem", "footnoteDefinition"]);

/** Anything else, relative addresses included, would act on this page or its gateway. */
const LINKABLE = /^(https?:\/\/|mailto:)/i;

/** Untrusted Markdown as React elements. Raw HTML stays text. */
export function drawMarkdown(text: string): ReactNode {
  const root = fromMarkdown(text, SYNTAX);
  return draw(root, new Map(definitionsIn(root).map((each) => [each.identifier, each])));
}

function definitionsIn(node: Nodes): Definition[] {
  if (node.type === "definition") return [node];
  return "children" in node ? node.children.flatMap(definitionsIn) : [];
}

function inside(parent: Parents, definitions: Definitions): ReactNode[] {
  return parent.children.map((child) => drawIn(parent, child, definitions));
}

/** The parser gives a block of HTML and a tag within a line the same type. */
function drawIn(parent: Parents, node: Nodes, definitions: Definitions): ReactNode {
  if (node.type === "html" && HOLDS_BLOCKS.has(parent.type)) return <p className="unparsed">{node.value}</p>;
  return draw(node, definitions);
}

function draw(node: Nodes, definitions: Definitions): ReactNode {
  switch (node.type) {
    case "root":
      return createElement(Fragment, null, ...inside(node, definitions));
    case "text":
    case "html":
      return node.value;
    case "paragraph":
    case "blockquote":
    case "emphasis":
    case "strong":
    case "delete":
      return createElement(TAGS[node.type], null, ...inside(node, definitions));
    case "heading":
      return createElement(`h${node.depth}`, null, ...inside(node, definitions));
    case "inlineCode":
      return <code>{node.value}</code>;
    case "code":
      return <CodeBlock language={node.lang?.split(",")[0] ?? ""} code={node.value} />;
    case "break":
      return <br />;
    case "thematicBreak":
      return <hr />;
    case "link":
      return link(node.url, inside(node, definitions));
    case "linkReference":
      return link(definitions.get(node.identifier)?.url, inside(node, definitions));
    case "image":
      return image(node.url, node.alt);
    case "imageReference":
      return image(definitions.get(node.identifier)?.url, node.alt);
    case "footnoteReference":
      return <sup>{node.label}</sup>;
    case "footnoteDefinition":
      return createElement("div", { className: "footnote" }, <sup>{node.label}</sup>, ...inside(node, definitions));
    case "list":
      return list(node, definitions);
    case "table":
      return table(node, definitions);
    default:
      return null;
  }
}

function link(href: string | undefined, content: ReactNode[]): ReactNode {
  if (!href || !LINKABLE.test(href)) return createElement(Fragment, null, ...content);
  return createElement("a", { href, target: "_blank", rel: "noopener noreferrer" }, ...content);
}

/** Loading an image would let a model send what it has read to any host. */
function image(url: string | undefined, alt: string | null | undefined): ReactNode {
  return link(url, [alt ? t("[image: {alt}]", { alt }) : t("[image]")]);
}

function list({ ordered, start, spread, children }: List, definitions: Definitions): ReactNode {
  const loose = Boolean(spread) || children.some((child) => child.spread);
  const items = children.map((child) => item(child, loose, definitions));
  return ordered ? createElement("ol", { start: start ?? undefined }, ...items) : createElement("ul", null, ...items);
}

function item(node: ListItem, loose: boolean, definitions: Definitions): ReactNode {
  const { checked, children } = node;
  const task = typeof checked === "boolean";
  const box = task && <input type="checkbox" checked={checked} disabled aria-label={t(checked ? "Done" : "To do")} />;
  const blocks = children.map((child, index) =>
    child.type === "paragraph"
      ? createElement(loose ? "p" : Fragment, null, index === 0 && box, ...inside(child, definitions))
      : drawIn(node, child, definitions),
  );
  return createElement("li", { className: task ? "task-list-item" : undefined }, ...blocks);
}

function table({ align, children }: Table, definitions: Definitions): ReactNode {
  const [head, ...body] = children.map((row, index) => {
    const cells = (align ?? []).map((side, column) => {
      const cell = row.children[column];
      const content = cell ? inside(cell, definitions) : [];
      return createElement(index === 0 ? "th" : "td", { className: side ?? undefined }, ...content);
    });
    return createElement("tr", null, ...cells);
  });
  return (
    <Scrollable className="table">
      <table>
        <thead>{head}</thead>
        {createElement("tbody", null, ...body)}
      </table>
    </Scrollable>
  );
}
