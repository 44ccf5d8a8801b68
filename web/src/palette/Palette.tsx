import { type KeyboardEvent, type ReactNode, useEffect, useId, useLayoutEffect, useRef, useState } from "react";
import { isImeKey } from "../composer/keys";
import { t } from "../i18n/t";
import { Problem } from "../ui/Problem";
import { useAction } from "../ui/useAction";
import { type Command, matching } from "./commands";
import { type ShellActions, useCommands } from "./useCommands";

interface PaletteProps {
  actions: ShellActions;
  typed: string;
  onType(text: string): void;
  onClose(): void;
}

export default function Palette({ actions, typed, onType, onClose }: PaletteProps): ReactNode {
  const found = matching(useCommands(actions), typed);
  // By id, since the list can change under the user's finger.
  const [chosenId, setChosenId] = useState<string>();
  const index = Math.max(
    0,
    found.findIndex(({ id }) => id === chosenId),
  );
  const action = useAction();
  const input = useRef<HTMLInputElement>(null);
  const listId = useId();
  const activeId = found.length > 0 ? `${listId}-${index}` : undefined;

  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.setSelectionRange(input.current.value.length, input.current.value.length);
  }, []);
  useEffect(() => {
    if (activeId) document.getElementById(activeId)?.scrollIntoView({ block: "nearest" });
  }, [activeId]);

  const run = (command: Command): void =>
    void action.run(async () => {
      const work = command.run();
      // Waiting for every command would leave the palette open under a dialog that one opens.
      if (work instanceof Promise) await work;
      onClose();
    });
  const onKeyDown = (event: KeyboardEvent): void => {
    const command = found[index];
    if (!command || isImeKey(event.nativeEvent)) return;
    if (event.key === "Enter") run(command);
    else if (event.key === "ArrowDown") setChosenId(found[(index + 1) % found.length]?.id);
    else if (event.key === "ArrowUp") setChosenId(found.at(index - 1)?.id);
    else return;
    event.preventDefault();
  };

  return (
    <>
      <input
        ref={input}
        role="combobox"
        aria-label={t("Command")}
        aria-expanded={found.length > 0}
        aria-controls={listId}
        aria-activedescendant={activeId}
        placeholder={t("Type a command or a title")}
        autoCapitalize="none"
        autoComplete="off"
        enterKeyHint="go"
        value={typed}
        onChange={({ target }) => {
          onType(target.value);
          setChosenId(undefined);
        }}
        onKeyDown={onKeyDown}
      />
      <Problem text={action.problem} />
      <div id={listId} role="listbox" aria-label={t("Commands")} hidden={found.length === 0}>
        {found.map((command, position) => (
          <button
            key={command.id}
            id={`${listId}-${position}`}
            type="button"
            role="option"
            tabIndex={-1}
            className="nav-item"
            aria-selected={position === index}
            onClick={() => run(command)}
          >
            <command.icon /> <span className="truncate">{command.label}</span>{" "}
            {command.kind && <small>{command.kind}</small>}
          </button>
        ))}
      </div>
      <p className="muted" role="status">
        {found.length === 0 && t("Nothing matches.")}
      </p>
    </>
  );
}
