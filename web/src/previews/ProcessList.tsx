import { ChevronRight, RefreshCw } from "lucide-react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { baseName } from "../folders/paths";
import type { ManagedProcessRecord } from "../gen/patchbay/v2/automation_pb";
import { t } from "../i18n/t";
import { useFetched } from "../state/useFetched";
import { revealHidden } from "../tools/arguments";
import { formatMoment } from "../ui/format";
import { IconButton } from "../ui/IconButton";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { Scrollable } from "../ui/Scrollable";
import { useAction } from "../ui/useAction";
import { useWorkspace } from "../workspace/context";
import { Processes } from "./processes";

export function ProcessList(): ReactNode {
  const workspace = useWorkspace();
  const [processes] = useState(() => new Processes(workspace));
  useEffect(() => processes.start(), [processes]);
  const { value: list, problem } = useFetched(processes.list);
  const action = useAction();
  return (
    <section className="previews-section" aria-label={t("Background commands")}>
      <div className="section-head">
        <h2>{t("Background commands")}</h2>
        {list?.some(({ running }) => !running) && (
          <button type="button" className="button quiet" onClick={() => action.run(() => processes.clearFinished())}>
            {t("Clear finished")}
          </button>
        )}
      </div>
      <Problem text={action.problem} />
      {!list && <Pending problem={problem} />}
      {list?.length === 0 && (
        <small>{t("A command that an engine leaves running, such as a dev server, shows up here.")}</small>
      )}
      {list && list.length > 0 && (
        <ul className="rows boxed">
          {list.map((record) => (
            <ProcessRow key={record.id} processes={processes} record={record} />
          ))}
        </ul>
      )}
    </section>
  );
}

function ProcessRow({ processes, record }: { processes: Processes; record: ManagedProcessRecord }): ReactNode {
  const { id, label, command, cwd, running, exitCode, startedAt } = record;
  const [open, setOpen] = useState(false);
  const action = useAction();
  const ended = exitCode === undefined || exitCode < 0 ? t("Ended") : t("Ended with code {exitCode}", { exitCode });
  return (
    <li aria-label={command || label}>
      <div className="row process-row">
        <button type="button" className="row-main" aria-expanded={open} onClick={() => setOpen(!open)}>
          <ChevronRight className="chevron" />
          <span className="two-lines">
            <code className={open ? undefined : "truncate"}>{revealHidden(command || label)}</code>
            <small>
              {running ? t("Running since {time}", { time: formatMoment(new Date(Number(startedAt))) }) : ended}
              {cwd && ` · ${baseName(cwd)}`}
            </small>
          </span>
        </button>
        {running && (
          <div className="buttons">
            <button
              type="button"
              className="button"
              disabled={action.busy}
              onClick={() => action.run(() => processes.stop(id))}
            >
              {t("Stop")}
            </button>
          </div>
        )}
      </div>
      <Problem text={action.problem} />
      {open && <Log key={String(running)} processes={processes} id={id} />}
    </li>
  );
}

function Log({ processes, id }: { processes: Processes; id: string }): ReactNode {
  const [log] = useState(() => processes.log(id));
  const { value, problem } = useFetched(log);
  const text = useRef<HTMLPreElement>(null);
  useEffect(() => {
    if (value) text.current?.parentElement?.scrollTo({ top: text.current.scrollHeight });
  }, [value]);
  if (!value) return <Pending problem={problem} />;
  return (
    <div className="process-log">
      <Scrollable className="tool-result">
        <pre ref={text} className="tool-text">
          {value.truncated && "…\n"}
          {value.text || t("No output.")}
        </pre>
      </Scrollable>
      <IconButton
        className="small"
        label={t("Read the output again")}
        icon={RefreshCw}
        onClick={() => log.invalidate()}
      />
    </div>
  );
}
