import { type ReactNode, useMemo } from "react";
import { asString, type JsonObject } from "../state/json";
import { cutFields } from "../transcript/parts";
import { viewCall } from "./arguments";
import { type DiffBlock, diffBlocks } from "./diff";

/** All that a call asks for, wrapped and unscrolled, so that nothing hides beyond an edge. */
export function CallDetails({ args }: { args: JsonObject }): ReactNode {
  const { command, path, change, rest } = viewCall(args);
  const summary = command || change ? "" : asString(args.__toolApprovalSummary);
  return (
    <>
      {summary && summary !== path && <pre className="tool-text">{summary}</pre>}
      {command !== undefined && <pre className="tool-text command">{command}</pre>}
      {path !== undefined && <pre className="tool-text path">{path}</pre>}
      {change && <Diff {...change} />}
      {rest && <pre className="tool-text muted">{rest}</pre>}
      {cutFields(args).length > 0 && (
        <p className="tool-note">The agent sent only the start and end of this content.</p>
      )}
    </>
  );
}

const SIGNS = { same: " ", added: "+", removed: "-" };

function Diff({ before, after }: { before: string; after: string }): ReactNode {
  const blocks = useMemo(() => diffBlocks(before, after), [before, after]);
  const text = ({ kind, lines }: DiffBlock): string =>
    kind === "skipped" ? `⋯ ${lines.length} unchanged lines` : lines.map((line) => `${SIGNS[kind]} ${line}`).join("\n");
  return (
    <div className="diff">
      {blocks.map((block, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the blocks are replaced as a whole
        <pre key={index} className={`tool-text ${block.kind}`}>
          {text(block)}
        </pre>
      ))}
    </div>
  );
}
