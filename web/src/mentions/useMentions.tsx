import "./mentions.css";
import { File, Folder } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useEffect, useId, useState } from "react";
import { useAgent, useSession } from "../app/context";
import type { Entry } from "../files/entry";
import { PathLabel } from "../files/PathLabel";
import { searchFiles } from "../files/search";
import { useWorkdir } from "../folders/useWorkdir";
import type { EngineChoice } from "../gen/patchbay/v2/engines_pb";
import { t } from "../i18n/t";
import { useSettled } from "../state/useSettled";
import { matchCommands } from "./commands";
import { completeMention, type Mention, mentionAt } from "./mention";

const MAX_SUGGESTIONS = 8;

export interface Mentions {
  list: ReactNode;
  /** For the text area. */
  props: ComponentProps<"textarea">;
  /** Reports whether the list has used the key. */
  takeKey(event: KeyboardEvent): boolean;
}

interface Suggestion {
  key: string;
  label: ReactNode;
  completed: { text: string; caret: number };
}

/** Suggests the workspace's files while an @ word is typed, and the engine's commands after a first /. */
export function useMentions(
  text: string,
  commands: EngineChoice[],
  onComplete: (text: string, caret: number) => void,
): Mentions {
  const id = useId();
  const [caret, setCaret] = useState(0);
  const [dismissedAt, setDismissedAt] = useState<number>();
  const [marked, setMarked] = useState("");
  const matching = caret > 0 ? matchCommands(commands, text) : [];
  const mention = mentionAt(text, caret);
  const start = matching.length > 0 ? 0 : mention?.start;
  if (start === undefined && dismissedAt !== undefined) setDismissedAt(undefined);
  const files = useFiles(start === dismissedAt ? undefined : mention?.query);
  const found = mention ? files.map((file) => suggestFile(file, text, mention)) : matching.map(suggestCommand);
  const entries = start === dismissedAt ? [] : found;
  const active = Math.max(0, entries.map(({ key }) => key).indexOf(marked));

  const complete = (entry: Suggestion | undefined): void => {
    if (!entry) return;
    setCaret(entry.completed.caret);
    onComplete(entry.completed.text, entry.completed.caret);
  };
  const move = (by: number): void => {
    const to = (active + by + entries.length) % entries.length;
    setMarked(entries[to]?.key ?? "");
    document.getElementById(`${id}-${to}`)?.scrollIntoView({ block: "nearest" });
  };
  const keys: Record<string, () => void> = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Enter: () => complete(entries[active]),
    Tab: () => complete(entries[active]),
    Escape: () => setDismissedAt(start),
  };
  const open = entries.length > 0;

  return {
    props: {
      "aria-autocomplete": "list",
      "aria-controls": open ? id : undefined,
      "aria-activedescendant": open ? `${id}-${active}` : undefined,
      onSelect: (event) => setCaret(event.currentTarget.selectionStart),
      onInput: (event) => setCaret(event.currentTarget.selectionStart),
      onBlur: () => setCaret(0),
    },
    takeKey(event) {
      const act = open && !event.shiftKey ? keys[event.key] : undefined;
      act?.();
      return act !== undefined;
    },
    list: open && (
      <div id={id} className="mentions" role="listbox" aria-label={mention ? t("Files to mention") : t("Commands")}>
        {entries.map((entry, index) => (
          <button
            key={entry.key}
            id={`${id}-${index}`}
            type="button"
            role="option"
            className="nav-item"
            tabIndex={-1}
            aria-selected={index === active}
            // Keeps the focus, and so a phone's keyboard, in the text area.
            onMouseDown={(event) => event.preventDefault()}
            onClick={() => complete(entry)}
          >
            {entry.label}
          </button>
        ))}
      </div>
    ),
  };
}

function suggestFile({ kind, path }: Entry, text: string, mention: Mention): Suggestion {
  const label = (
    <>
      {kind === "dir" ? <Folder /> : <File />} <PathLabel path={path} />
    </>
  );
  return { key: path, label, completed: completeMention(text, mention, kind === "dir" ? `${path}/` : path) };
}

function suggestCommand({ id, description }: EngineChoice): Suggestion {
  const label = (
    <>
      <strong className="command-name truncate">/{id}</strong> <small className="truncate">{description}</small>
    </>
  );
  return { key: id, label, completed: { text: `/${id} `, caret: id.length + 2 } };
}

/** Until the agent answers, the earlier matches that still fit. A failed search only means no suggestions. */
function useFiles(typed: string | undefined): Entry[] {
  const { link } = useSession();
  const agentId = useAgent().agent.id;
  const workdir = useWorkdir();
  const query = useSettled(typed);
  const [entries, setEntries] = useState<Entry[]>([]);
  useEffect(() => {
    if (query === undefined || !workdir) return;
    let wanted = true;
    void searchFiles(link, agentId, { workdir, query, maxResults: MAX_SUGGESTIONS })
      .catch(() => ({ entries: [] }))
      .then((matches) => wanted && setEntries(matches.entries));
    return () => {
      wanted = false;
    };
  }, [link, agentId, workdir, query]);
  return typed === undefined ? [] : entries.filter(({ path }) => path.toLowerCase().includes(typed.toLowerCase()));
}
