import "./git.css";
import { ArrowDown, ArrowUp, ChevronDown, GitBranch, type LucideIcon, RefreshCw, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { t } from "../i18n/t";
import { Hero } from "../ui/Hero";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import { type Tab, Tabs } from "../ui/Tabs";
import { useAction } from "../ui/useAction";
import { useWatched, useWorkspace } from "../workspace/context";
import { GateNotice, useGate } from "../workspace/GateNotice";
import { BranchDialog } from "./BranchDialog";
import { Changes } from "./Changes";
import { History } from "./History";
import { Repository } from "./repository";

const VIEWS: Tab<"changes" | "history">[] = [
  { id: "changes", content: t("Changes") },
  { id: "history", content: t("History") },
];

export function GitPanel({ onOpenFile }: { onOpenFile(path: string): void }): ReactNode {
  const workspace = useWorkspace();
  const [repository] = useState(() => new Repository(workspace));
  const { value: state, problem } = useWatched(repository.status);
  const writable = useGate("git") === true;
  const [view, setView] = useState<"changes" | "history">("changes");
  const [choosingBranch, setChoosingBranch] = useState(false);
  const action = useAction();

  if (!state && !problem) return <Pending />;
  if (!state || state.status === "error") {
    return (
      <Hero icon={TriangleAlert} title={t("Git is not available")}>
        <p className="muted">{state?.error || problem}</p>
        <button type="button" className="button" onClick={() => repository.status.fetched.invalidate()}>
          {t("Try again")}
        </button>
      </Hero>
    );
  }
  if (state.status === "not_repo") {
    const init = (): void => void action.run(() => repository.run("init", { branch: "main" }));
    return (
      <Hero icon={GitBranch} title={t("Not a git repository")}>
        <p className="muted">{t("With one, you can review and commit the agent's changes here.")}</p>
        <button type="button" className="button primary" disabled={!writable || action.busy} onClick={init}>
          {t("Create a repository")}
        </button>
        <GateNotice gate="git" />
        <Problem text={action.problem} />
      </Hero>
    );
  }

  const remoteButton = (verb: string, label: string, Icon: LucideIcon, commits = 0): ReactNode => (
    <button
      type="button"
      className="button quiet remote"
      title={state.upstream || undefined}
      disabled={!writable || action.busy}
      onClick={() => action.run(() => repository.run(verb))}
    >
      <Icon /> {label} {commits > 0 && <span className="count">{commits}</span>}
    </button>
  );
  return (
    <>
      <div className="toolbar">
        <button
          type="button"
          className="button quiet branch"
          aria-label={t("Branch: {head}", { head: state.head })}
          onClick={() => setChoosingBranch(true)}
        >
          {action.busy ? <Spinner /> : <GitBranch />} <span className="truncate">{state.head}</span> <ChevronDown />
        </button>
        {remoteButton("fetch", t("Fetch"), RefreshCw)}
        {remoteButton("pull", t("Pull"), ArrowDown, state.behind)}
        {remoteButton("push", t("Push"), ArrowUp, state.ahead)}
      </div>
      <Problem text={action.problem} />
      <div className="panel-body">
        <div className="panel-column git">
          <GateNotice gate="git" />
          <Tabs
            label={t("Git views")}
            className="git-views"
            tabs={VIEWS}
            selected={view}
            onSelect={(id) => setView(id)}
          />
          {view === "changes" ? (
            <Changes
              repository={repository}
              state={state}
              writable={writable}
              action={action}
              onOpenFile={onOpenFile}
            />
          ) : (
            <History repository={repository} tracked={state.upstream !== ""} />
          )}
        </div>
      </div>
      {choosingBranch && (
        <BranchDialog repository={repository} writable={writable} onClose={() => setChoosingBranch(false)} />
      )}
    </>
  );
}
