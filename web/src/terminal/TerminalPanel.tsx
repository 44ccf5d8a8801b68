import "@xterm/xterm/css/xterm.css";
import "./terminal.css";
import { PencilLine, Plus, Speech, SquareTerminal, Trash2 } from "lucide-react";
import { type ReactNode, useEffect, useState } from "react";
import { useSession } from "../app/context";
import { baseName } from "../folders/paths";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { dialGateway } from "../link/socket";
import { useFetched } from "../state/useFetched";
import { Confirm } from "../ui/Confirm";
import { Hero } from "../ui/Hero";
import { IconButton } from "../ui/IconButton";
import { NameDialog } from "../ui/NameDialog";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { Tabs } from "../ui/Tabs";
import { useAction } from "../ui/useAction";
import { useWorkspace } from "../workspace/context";
import { GateNotice, useGate } from "../workspace/GateNotice";
import { TerminalLink } from "./link";
import { Sessions } from "./sessions";
import { TerminalView } from "./TerminalView";

const SELECTED_KEY = "terminal";
const READ_ALOUD_KEY = "terminal-read-aloud";
const MAX_TITLE_LENGTH = 80;

export function TerminalPanel(): ReactNode {
  const allowed = useGate("terminal");
  if (allowed === undefined) return <Pending />;
  if (allowed) return <Terminals />;
  return (
    <div className="pending">
      <GateNotice gate="terminal" />
    </div>
  );
}

function Terminals(): ReactNode {
  const { pageUrl, token, storage } = useSession();
  const workspace = useWorkspace();
  const [link] = useState(
    () => new TerminalLink(dialGateway(pageUrl, "ws/v2/terminal"), token, workspace.link, workspace.agentId),
  );
  const [sessions] = useState(() => new Sessions(workspace));
  useEffect(() => sessions.start(), [sessions]);
  const { value: list, problem } = useFetched(sessions.list);
  const [selectedId, setSelectedId] = useState(() => storage.get(SELECTED_KEY));
  const [readAloud, setReadAloud] = useState(() => storage.get(READ_ALOUD_KEY) === "true");
  const [seenIds, setSeenIds] = useState<string[]>([]);
  const [freshId, setFreshId] = useState("");
  const [dialog, setDialog] = useState<{ type: "rename" | "close"; id: string; title: string }>();
  const action = useAction();
  const selected = list?.find(({ id }) => id === selectedId) ?? list?.[0];
  // While one is being made, its event may come before the reply that says that it is this page's own.
  if (selected && !action.busy && !seenIds.includes(selected.id)) setSeenIds([...seenIds, selected.id]);

  const select = (id: string): void => {
    storage.set(SELECTED_KEY, id);
    setSelectedId(id);
  };
  const create = (): Promise<void> =>
    action.run(async () => {
      const id = await sessions.create();
      setFreshId(id);
      select(id);
    });
  const toggleReadAloud = (): void => {
    storage.set(READ_ALOUD_KEY, String(!readAloud));
    setReadAloud(!readAloud);
  };

  if (!list) return <Pending problem={problem} />;
  if (!selected) {
    return (
      <Hero icon={SquareTerminal} title={t("A shell in {folder}", { folder: baseName(workspace.workdir) })}>
        <p className="muted">{t("It keeps running when you close this page, and any of your devices can join it.")}</p>
        <button type="button" className="button primary" disabled={action.busy} onClick={create}>
          {t("New terminal")}
        </button>
        <Problem text={action.problem} />
      </Hero>
    );
  }
  const { id, title, running } = selected;
  const tabs = list.map((session) => ({ id: session.id, content: <span className="truncate">{session.title}</span> }));
  const close = (): unknown =>
    running ? setDialog({ type: "close", id, title }) : action.run(() => sessions.close(id));
  const dismiss = (): void => setDialog(undefined);
  return (
    <>
      <div className="toolbar">
        <Tabs label={t("Terminals")} className="terminal-tabs" tabs={tabs} selected={id} onSelect={select} />
        <IconButton className="small" label={t("New terminal")} icon={Plus} disabled={action.busy} onClick={create} />
        <IconButton
          className="small"
          label={t("Rename terminal")}
          icon={PencilLine}
          onClick={() => setDialog({ type: "rename", id, title })}
        />
        <IconButton
          className="small"
          label={t("Screen reader mode")}
          icon={Speech}
          aria-pressed={readAloud}
          onClick={toggleReadAloud}
        />
        <IconButton className="small" label={t("Close terminal")} icon={Trash2} onClick={close} />
      </div>
      <Problem text={action.problem} />
      {list
        .filter((session) => seenIds.includes(session.id))
        .map((session) => (
          <TerminalView
            key={session.id}
            link={link}
            session={session}
            selected={session === selected}
            fresh={session.id === freshId}
            readAloud={readAloud}
          />
        ))}
      {dialog?.type === "rename" && (
        <NameDialog
          title={t("Rename terminal")}
          label={t("Name")}
          verb={t("Rename")}
          initial={dialog.title}
          maxLength={MAX_TITLE_LENGTH}
          onName={(name) => sessions.rename(dialog.id, name)}
          onClose={dismiss}
        />
      )}
      {dialog?.type === "close" && (
        <Confirm
          title={t("Close terminal")}
          verb={t("End the shell")}
          onConfirm={() => sessions.close(dialog.id)}
          onClose={dismiss}
        >
          <Sentence
            phrase="Whatever runs in {name} will be stopped, and its output forgotten."
            values={{ name: <strong>{dialog.title}</strong> }}
          />
        </Confirm>
      )}
    </>
  );
}
