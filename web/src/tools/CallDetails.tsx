import { type ReactNode, useMemo } from "react";
import { t } from "../i18n/t";
import { asString, type JsonObject } from "../state/json";
import { cutFields } from "../transcript/parts";
import { revealHidden, viewCall } from "./arguments";
import { type DiffBlock, diffBlocks, patchBlocks } from "./diff";

/** All that a call asks for, wrapped and unscrolled, so that nothing hides beyond an edge. */
export function CallDetails({ args }: { args: JsonObject }): ReactNode {
  const { command, path, change, patch, rest } = useMemo(() => viewCall(args), [args]);
  const blocks = useMemo(() => (change ? diffBlocks(change.before, change.after) : []), [change]);
  const summary = command || change || patch ? "" : asString(args.__toolApprovalSummary);
  return (
    <>
      {summary && summary !== path && <pre className="tool-text">{revealHidden(summary)}</pre>}
      {command !== undefined && <pre className="tool-text command">{revealHidden(command)}</pre>}
      {path !== undefined && <pre className="tool-text path">{revealHidden(path)}</pre>}
      {change && <Diff blocks={blocks} />}
      {patch && <Diff blocks={patchBlocks(patch)} />}
      {rest && <pre className="tool-text muted">{revealHidden(rest)}</pre>}
      {cutFields(args).length > 0 && (
        <p className="tool-note">{t("The agent sent only the start and end of this content.")}</p>
      )}
    </>
  );
}

const SIGNS = { same: " ", added: "+", removed: "-" };

function Diff({ blocks }: { blocks: DiffBlock[] }): ReactNode {
  const text = ({ kind, lines }: DiffBlock): string =>
    kind === "skipped"
      ? t("⋯ {count} unchanged lines", { count: lines.length })
      : lines.map((line) => `${SIGNS[kind]} ${line}`).join("\n");
  return (
    <div className="diff">
      {blocks.map((block, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the blocks are replaced as a whole
        <pre key={index} className={`tool-text ${block.kind}`}>
          {revealHidden(text(block))}
        </pre>
      ))}
    </div>
  );
}
