import { Check, Cloud, GitBranch, Trash2 } from "lucide-react";
import { type FormEvent, type ReactNode, useMemo, useState } from "react";
import { t } from "../i18n/t";
import type { JsonObject } from "../state/json";
import { Dialog } from "../ui/Dialog";
import { Field } from "../ui/Field";
import { IconButton } from "../ui/IconButton";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { useWatched } from "../workspace/context";
import type { Repository } from "./repository";

interface BranchDialogProps {
  repository: Repository;
  writable: boolean;
  onClose(): void;
}

export function BranchDialog({ repository, writable, onClose }: BranchDialogProps): ReactNode {
  const { value: branches, problem } = useWatched(useMemo(() => repository.branches(), [repository]));
  const [typed, setTyped] = useState("");
  const action = useAction();
  const name = typed.trim();
  const disabled = !writable || action.busy;
  const switchBy = (verb: string, args: JsonObject): void =>
    void action.run(() => repository.run(verb, args).then(onClose));
  const create = (event: FormEvent): void => {
    event.preventDefault();
    switchBy("create_branch", { branch: name });
  };
  const createButton = (
    <button type="submit" className="button" disabled={disabled || !name}>
      {t("Create")}
    </button>
  );
  const matching = branches?.filter(({ fullName }) => fullName.toLowerCase().includes(name.toLowerCase())) ?? [];
  return (
    <Dialog title={t("Branches")} onClose={onClose}>
      <div className="stack">
        <form onSubmit={create}>
          <Field label={t("Find or create a branch")} value={typed} onText={setTyped} action={createButton} />
        </form>
        <Problem text={action.problem} />
        {!branches && <Pending problem={problem} />}
        {matching.length > 0 && (
          <ul className="rows boxed branches">
            {matching.map(({ fullName, kind, current }) => (
              <li key={`${kind}/${fullName}`} className="row">
                <button
                  type="button"
                  className="row-main"
                  aria-current={current || undefined}
                  disabled={disabled || current}
                  onClick={() => switchBy("switch_branch", { branch: fullName, kind })}
                >
                  {current ? <Check /> : kind === "local" ? <GitBranch /> : <Cloud />}
                  <span className="truncate">{fullName}</span>
                </button>
                {kind === "local" && !current && (
                  // Without force, git keeps a branch whose commits are nowhere else.
                  <IconButton
                    className="small"
                    label={t("Delete {fullName}", { fullName })}
                    icon={Trash2}
                    disabled={disabled}
                    onClick={() => action.run(() => repository.run("delete_branch", { branch: fullName }))}
                  />
                )}
              </li>
            ))}
          </ul>
        )}
      </div>
    </Dialog>
  );
}
