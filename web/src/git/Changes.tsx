import { Check, CircleCheck, FilePen, Minus, Plus, TriangleAlert, Undo2 } from "lucide-react";
import { type FormEvent, type ReactNode, useState } from "react";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import type { JsonObject } from "../state/json";
import { useStoreNow } from "../state/useStore";
import { Confirm } from "../ui/Confirm";
import { Hero } from "../ui/Hero";
import { IconButton } from "../ui/IconButton";
import type { Action } from "../ui/useAction";
import { FileDiffs } from "./FileDiffs";
import type { Repository } from "./repository";
import type { ChangedFile, GitState } from "./state";

interface ChangesProps {
  repository: Repository;
  state: GitState;
  writable: boolean;
  action: Action;
  onOpenFile(path: string): void;
}

export function Changes({ repository, state, writable, action, onOpenFile }: ChangesProps): ReactNode {
  const { conflicted, staged, unstaged } = state;
  const [discarding, setDiscarding] = useState<ChangedFile | "all">();
  const message = useStoreNow(repository.message);
  const disabled = !writable || action.busy;
  const write = (name: string, args?: JsonObject) => (): void => void action.run(() => repository.run(name, args));
  const committable = !disabled && conflicted.length === 0 && message.trim() !== "";

  const commit = (event: FormEvent): void => {
    event.preventDefault();
    if (!committable) return;
    void action.run(async () => {
      if (staged.length === 0) await repository.run("stage_all");
      await repository.run("commit", { message: message.trim() });
      if (repository.message.value === message) repository.message.set("");
    });
  };
  const openButton = ({ path, letter }: ChangedFile): ReactNode => {
    const inWorkspace =
      letter === "D" || path.endsWith("/") ? undefined : repository.pathInWorkspace(state.repoRoot, path);
    return (
      inWorkspace && (
        <IconButton className="small" label={t("Open file")} icon={FilePen} onClick={() => onOpenFile(inWorkspace)} />
      )
    );
  };
  const allButton = (label: string, onClick: () => void): ReactNode => (
    <button type="button" className="button quiet" disabled={disabled} onClick={onClick}>
      {label}
    </button>
  );

  if (conflicted.length + staged.length + unstaged.length === 0) {
    return (
      <Hero icon={CircleCheck} title={t("No changes")}>
        <p className="muted">{t("What you or the agent change shows up here as it happens.")}</p>
      </Hero>
    );
  }
  return (
    <>
      {writable && (
        <form className="commit-form" onSubmit={commit}>
          <textarea
            aria-label={t("Commit message")}
            placeholder={t("Commit message")}
            rows={1}
            value={message}
            onChange={(event) => repository.message.set(event.target.value)}
            onKeyDown={(event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && commit(event)}
          />
          <button type="submit" className="button primary" disabled={!committable}>
            {staged.length > 0 ? t("Commit") : t("Commit all")}
          </button>
        </form>
      )}
      <Group title={t("Conflicts")} count={conflicted.length}>
        <p className="notice">
          <TriangleAlert />
          <span>{t("Git could not merge these files. Edit each one, mark it as resolved, then commit.")}</span>
        </p>
        <FileDiffs
          repository={repository}
          source="working_tree"
          files={conflicted}
          actions={(file) => (
            <>
              {openButton(file)}
              <IconButton
                className="small"
                label={t("Mark as resolved")}
                icon={Check}
                disabled={disabled}
                onClick={write("stage", target(file))}
              />
            </>
          )}
        />
      </Group>
      <Group
        title={t("Staged")}
        count={staged.length}
        buttons={conflicted.length === 0 && allButton(t("Unstage all"), write("unstage_all"))}
      >
        <FileDiffs
          repository={repository}
          source="staged"
          files={staged}
          actions={(file) => (
            <>
              {openButton(file)}
              <IconButton
                className="small"
                label={t("Unstage")}
                icon={Minus}
                disabled={disabled}
                onClick={write("unstage", target(file))}
              />
            </>
          )}
        />
      </Group>
      <Group
        title={t("Not staged")}
        count={unstaged.length}
        buttons={
          // Either would also settle the conflicts, unread.
          conflicted.length === 0 && (
            <>
              {allButton(t("Discard all"), () => setDiscarding("all"))}
              {allButton(t("Stage all"), write("stage_all"))}
            </>
          )
        }
      >
        <FileDiffs
          repository={repository}
          source="working_tree"
          files={unstaged}
          actions={(file) => (
            <>
              {openButton(file)}
              <IconButton
                className="small"
                label={t("Discard")}
                icon={Undo2}
                disabled={disabled}
                onClick={() => setDiscarding(file)}
              />
              <IconButton
                className="small"
                label={t("Stage")}
                icon={Plus}
                disabled={disabled}
                onClick={write("stage", target(file))}
              />
            </>
          )}
        />
      </Group>
      {discarding && <Discard repository={repository} file={discarding} onClose={() => setDiscarding(undefined)} />}
    </>
  );
}

function target({ path, oldPath }: ChangedFile): JsonObject {
  return { path, oldPath: oldPath || undefined };
}

interface GroupProps {
  title: string;
  count: number;
  buttons?: ReactNode;
  children: ReactNode;
}

function Group({ title, count, buttons, children }: GroupProps): ReactNode {
  if (count === 0) return null;
  return (
    <section className="change-group" aria-label={title}>
      <div className="section-head">
        <h2>
          {title} <span className="count">{count}</span>
        </h2>
        {buttons}
      </div>
      {children}
    </section>
  );
}

interface DiscardProps {
  repository: Repository;
  file: ChangedFile | "all";
  onClose(): void;
}

function Discard({ repository, file, onClose }: DiscardProps): ReactNode {
  const discard = (): Promise<void> =>
    file === "all" ? repository.run("discard_all") : repository.run("discard", target(file));
  return (
    <Confirm title={t("Discard changes")} verb={t("Discard")} onConfirm={discard} onClose={onClose}>
      {file === "all" ? (
        t(
          "Every change since the last commit will be lost, staged or not, and untracked files will be deleted. This cannot be undone.",
        )
      ) : (
        <Sentence
          phrase={
            file.letter === "?"
              ? "{name} is untracked, and will be deleted. This cannot be undone."
              : "{name} will lose every change since the last commit, staged or not. This cannot be undone."
          }
          values={{ name: <strong>{file.path}</strong> }}
        />
      )}
    </Confirm>
  );
}
