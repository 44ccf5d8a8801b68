import "./mentions.css";
import { File, Folder } from "lucide-react";
import { type ComponentProps, type KeyboardEvent, type ReactNode, useEffect, useId, useState } from "react";
import { useAgent, useSession } from "../app/context";
import type { Entry } from "../files/entry";
import { PathLabel } from "../files/PathLabel";
import { searchFiles } from "../files/search";
import { useWorkdir } from "../folders/useWorkdir";
import { useSettled } from "../state/useSettled";
import { completeMention, mentionAt } from "./mention";

const MAX_SUGGESTIONS = 8;

export interface Mentions {
  list: ReactNode;
  /** For the text area. */
  props: ComponentProps<"textarea">;
  /** Reports whether the list has used the key. */
  takeKey(event: KeyboardEvent): boolean;
}

/** Suggests the workspace's files while an @ word is typed. */
export function useMentions(text: string, onComplete: (text: string, caret: number) => void): Mentions {
  const id = useId();
  const [caret, setCaret] = useState(0);
  const [dismissedAt, setDismissedAt] = useState<number>();
  const [marked, setMarked] = useState("");
  const typed = mentionAt(text, caret);
  const mention = typed?.start === dismissedAt ? undefined : typed;
  if (!typed && dismissedAt !== undefined) setDismissedAt(undefined);
  const entries = useSuggestions(mention?.query);
  const active = Math.max(0, entries.map(({ path }) => path).indexOf(marked));

  const complete = (entry: Entry | undefined): void => {
    if (!mention || !entry) return;
    const completed = completeMention(text, mention, entry.kind === "dir" ? `${entry.path}/` : entry.path);
    setCaret(completed.caret);
    onComplete(completed.text, completed.caret);
  };
  const move = (by: number): void => setMarked(entries.at((active + by) % entries.length)?.path ?? "");
  const keys: Record<string, () => void> = {
    ArrowDown: () => move(1),
    ArrowUp: () => move(-1),
    Enter: () => complete(entries[active]),
    Tab: () => complete(entries[active]),
    Escape: () => setDismissedAt(mention?.start),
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
      const act = open && !event.nativeEvent.isComposing && !event.shiftKey ? keys[event.key] : undefined;
      act?.();
      return act !== undefined;
    },
    list: open && (
      <div id={id} className="mentions" role="listbox" aria-label="Files to mention">
        {entries.map((entry, index) => (
          <button
            key={entry.path}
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
            {entry.kind === "dir" ? <Folder /> : <File />} <PathLabel path={entry.path} />
          </button>
        ))}
      </div>
    ),
  };
}

/** Until the agent answers, the earlier matches that still fit. A failed search only means no suggestions. */
function useSuggestions(typed: string | undefined): Entry[] {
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
