import { type ClipboardEvent, type KeyboardEvent, type ReactNode, useEffect, useLayoutEffect, useRef } from "react";
import { flushSync } from "react-dom";
import type { EngineChoice } from "../gen/patchbay/v2/engines_pb";
import { useMentions } from "../mentions/useMentions";
import { useMediaQuery } from "../ui/useMediaQuery";
import { isImeKey, isSendKey } from "./keys";

interface PromptInputProps {
  label: string;
  placeholder?: string;
  text: string;
  commands?: EngineChoice[];
  onText(text: string): void;
  onSend(): void;
  onEscape?(): void;
  onFiles?(pasted: File[]): void;
}

/** A text area that grows with its text, and completes @ mentions and / commands. */
export function PromptInput(props: PromptInputProps): ReactNode {
  const { label, placeholder, text, commands = [], onText, onSend, onEscape, onFiles } = props;
  const area = useRef<HTMLTextAreaElement>(null);
  const touch = useMediaQuery("(pointer: coarse)");
  const mentions = useMentions(text, commands, (completed, caret) => {
    flushSync(() => onText(completed));
    area.current?.setSelectionRange(caret, caret);
  });

  useLayoutEffect(() => {
    if (!area.current) return;
    area.current.style.height = "auto";
    if (text && area.current.scrollHeight > 0) area.current.style.height = `${area.current.scrollHeight}px`;
  }, [text]);

  useEffect(() => {
    // On a phone the keyboard would cover the conversation that was just opened.
    if (touch || !area.current) return;
    area.current.focus();
    area.current.selectionStart = area.current.value.length;
  }, [touch]);

  const onKeyDown = (event: KeyboardEvent): void => {
    if (isImeKey(event.nativeEvent)) return;
    if (mentions.takeKey(event)) {
      event.preventDefault();
    } else if (isSendKey(event.nativeEvent, touch)) {
      event.preventDefault();
      onSend();
    } else if (event.key === "Escape") {
      onEscape?.();
    }
  };
  const onPaste = (event: ClipboardEvent): void => {
    const { files, types } = event.clipboardData;
    // Office programs put a picture of the copied text beside it.
    if (!onFiles || files.length === 0 || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    onFiles([...files]);
  };

  return (
    <>
      {mentions.list}
      <textarea
        ref={area}
        rows={1}
        aria-label={label}
        placeholder={placeholder}
        value={text}
        onChange={(event) => onText(event.target.value)}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
        {...mentions.props}
      />
    </>
  );
}
