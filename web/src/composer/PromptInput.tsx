import { type ReactNode, useEffect, useLayoutEffect, useRef } from "react";
import { useMediaQuery } from "../ui/useMediaQuery";
import { isSendKey } from "./keys";

interface PromptInputProps {
  label: string;
  placeholder?: string;
  text: string;
  onText(text: string): void;
  onSend(): void;
  onEscape?(): void;
}

/** A text area that grows with its text. */
export function PromptInput({ label, placeholder, text, onText, onSend, onEscape }: PromptInputProps): ReactNode {
  const area = useRef<HTMLTextAreaElement>(null);
  const touch = useMediaQuery("(pointer: coarse)");

  useLayoutEffect(() => {
    if (!area.current) return;
    area.current.style.height = "auto";
    if (text) area.current.style.height = `${area.current.scrollHeight}px`;
  }, [text]);

  useEffect(() => {
    // On a phone the keyboard would cover the conversation that was just opened.
    if (touch || !area.current) return;
    area.current.focus();
    area.current.selectionStart = area.current.value.length;
  }, [touch]);

  return (
    <textarea
      ref={area}
      rows={1}
      aria-label={label}
      placeholder={placeholder}
      value={text}
      onChange={(event) => onText(event.target.value)}
      onKeyDown={(event) => {
        if (event.key === "Escape" && !event.nativeEvent.isComposing) onEscape?.();
        if (!isSendKey(event.nativeEvent, touch)) return;
        event.preventDefault();
        onSend();
      }}
    />
  );
}
