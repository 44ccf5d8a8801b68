import { ChevronRight } from "lucide-react";
import { memo, type ReactNode, useMemo, useState } from "react";
import { PathLabel } from "../files/PathLabel";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { revealHidden } from "../tools/arguments";
import { Pending } from "../ui/Pending";
import { useWatched } from "../workspace/context";
import { type PatchLine, readPatch } from "./patch";
import type { DiffSource, Repository } from "./repository";
import type { ChangedFile } from "./state";

/** Each open diff is fetched again on every change, so a longer list starts closed. */
const MAX_FILES_OPEN_AT_FIRST = 8;
const STEP_FILES = 200;
const STEP_LINES = 400;
const MAX_LINE_LENGTH = 2000;

const LETTERS: Record<string, [shown: string, meaning: string]> = {
  "?": ["A", t("Untracked")],
  A: ["A", t("Added")],
  C: ["C", t("Copied")],
  D: ["D", t("Deleted")],
  R: ["R", t("Renamed")],
  U: ["!", t("In conflict")],
};

interface FileDiffsProps {
  repository: Repository;
  source: DiffSource;
  files: ChangedFile[];
  actions?(file: ChangedFile): ReactNode;
}

/** Changed files, each of which opens to show its diff. */
export function FileDiffs({ repository, source, files, actions }: FileDiffsProps): ReactNode {
  const [drawn, setDrawn] = useState(STEP_FILES);
  const [chosen, setChosen] = useState<ReadonlyMap<string, boolean>>(new Map());
  return (
    <>
      <ul className="rows boxed">
        {files.slice(0, drawn).map((file) => {
          const open = chosen.get(file.path) ?? files.length <= MAX_FILES_OPEN_AT_FIRST;
          const [letter, meaning] = LETTERS[file.letter] ?? ["M", t("Modified")];
          return (
            <li key={file.path} aria-label={file.path}>
              <div className="row diff-head">
                <button
                  type="button"
                  className="row-main"
                  aria-expanded={open}
                  onClick={() => setChosen(new Map(chosen).set(file.path, !open))}
                >
                  <ChevronRight className="chevron" />
                  <span className="letter" data-letter={letter} role="img" aria-label={meaning} title={meaning} />
                  <PathLabel path={file.path} />
                </button>
                {actions?.(file)}
              </div>
              {open && <FileDiff repository={repository} source={source} file={file} />}
            </li>
          );
        })}
      </ul>
      {files.length > drawn && (
        <button type="button" className="button quiet" onClick={() => setDrawn(drawn + STEP_FILES)}>
          {t("Show more files")}
        </button>
      )}
    </>
  );
}

function FileDiff({ repository, source, file }: Omit<FileDiffsProps, "files"> & { file: ChangedFile }): ReactNode {
  const { value, problem } = useWatched(
    useMemo(() => repository.diff(source, file.path), [repository, source, file.path]),
  );
  if (!value) return <Pending problem={problem} />;
  return (
    <>
      {file.oldPath && !value.patch.includes("\nrename from ") && (
        <p className="note">
          <Sentence phrase="Was {path}." values={{ path: revealHidden(file.oldPath) }} />
        </p>
      )}
      <Patch patch={value.patch} binary={value.binary} />
      {value.truncated && <p className="note">{t("This diff is too long for the agent to send whole.")}</p>}
    </>
  );
}

const Patch = memo(function Patch({ patch, binary }: { patch: string; binary: boolean }): ReactNode {
  const lines = useMemo(() => readPatch(patch), [patch]);
  const [drawn, setDrawn] = useState(STEP_LINES);
  if (lines.length === 0) {
    return (
      <p className="note">{binary ? t("This file is binary, or too large to compare.") : t("No lines to show.")}</p>
    );
  }
  return (
    <div className="patch">
      {lines.slice(0, drawn).map((line, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the lines are replaced as a whole
        <div key={index} className={line.kind} data-old={line.oldNumber} data-new={line.newNumber}>
          <LineText line={line} />
        </div>
      ))}
      {lines.length > drawn && (
        <button type="button" className="button quiet" onClick={() => setDrawn(drawn * 2)}>
          {t("Show more of {count} lines", { count: lines.length })}
        </button>
      )}
    </div>
  );
});

function LineText({ line: { kind, text, changed } }: { line: PatchLine }): ReactNode {
  const Tag = kind === "added" ? "ins" : kind === "removed" ? "del" : "span";
  if (text.length > MAX_LINE_LENGTH) {
    return (
      <Tag>
        {revealHidden(text.slice(0, MAX_LINE_LENGTH))}{" "}
        <small>{t("and {count} more characters", { count: text.length - MAX_LINE_LENGTH })}</small>
      </Tag>
    );
  }
  if (!changed) return <Tag>{revealHidden(text)}</Tag>;
  return (
    <Tag>
      {revealHidden(text.slice(0, changed[0]))}
      <mark>{revealHidden(text.slice(...changed))}</mark>
      {revealHidden(text.slice(changed[1]))}
    </Tag>
  );
}
