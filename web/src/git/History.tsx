import { ChevronRight, GitCommitHorizontal } from "lucide-react";
import { type ReactNode, useMemo, useRef, useState } from "react";
import { t } from "../i18n/t";
import { formatMoment } from "../ui/format";
import { Hero } from "../ui/Hero";
import { Pending } from "../ui/Pending";
import { useWatched } from "../workspace/context";
import { FileDiffs } from "./FileDiffs";
import { MAX_COMMITS, PAGE_COMMITS, type Repository } from "./repository";

export function History({ repository, tracked }: { repository: Repository; tracked: boolean }): ReactNode {
  const limit = useRef(PAGE_COMMITS);
  const log = useMemo(() => repository.log(() => limit.current), [repository]);
  const { value: commits, problem } = useWatched(log);
  const [openSha, setOpenSha] = useState("");
  if (!commits) return <Pending problem={problem} />;
  if (commits.length === 0) {
    return (
      <Hero icon={GitCommitHorizontal} title={t("No commits yet")}>
        <p className="muted">{t("Make the first one under Changes.")}</p>
      </Hero>
    );
  }
  const showMore = (): void => {
    limit.current = commits.length + PAGE_COMMITS;
    log.fetched.invalidate();
  };
  return (
    <>
      <ul className="rows boxed" aria-label={t("Commits")}>
        {commits.map(({ sha, shortSha, subject, author, date, localOnly }) => (
          <li key={sha}>
            <div className="row">
              <button
                type="button"
                className="row-main"
                aria-expanded={sha === openSha}
                onClick={() => setOpenSha(sha === openSha ? "" : sha)}
              >
                <ChevronRight className="chevron" />
                <span className="two-lines">
                  <span className={sha === openSha ? undefined : "truncate"}>{subject}</span>
                  <small className="truncate">
                    {author} · {formatMoment(date)}
                    {tracked && localOnly && ` · ${t("not pushed")}`}
                  </small>
                </span>
                <code className="muted">{shortSha}</code>
              </button>
            </div>
            {sha === openSha && <CommitDetails repository={repository} sha={sha} />}
          </li>
        ))}
      </ul>
      {commits.length % PAGE_COMMITS === 0 && commits.length < MAX_COMMITS && (
        <button type="button" className="button quiet" onClick={showMore}>
          {t("Show earlier commits")}
        </button>
      )}
    </>
  );
}

function CommitDetails({ repository, sha }: { repository: Repository; sha: string }): ReactNode {
  const { value: commit, problem } = useWatched(useMemo(() => repository.commit(sha), [repository, sha]));
  if (!commit) return <Pending problem={problem} />;
  return (
    <div className="commit-details">
      {commit.body && <p>{commit.body}</p>}
      {commit.files.length > 0 ? (
        <FileDiffs repository={repository} source={`commit:${sha}`} files={commit.files} />
      ) : (
        <p className="muted">{t("This commit changes no files.")}</p>
      )}
    </div>
  );
}
