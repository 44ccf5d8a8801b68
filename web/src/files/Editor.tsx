import { editorPhrases } from "./editorPhrases";
import "./editor.css";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { indentUnit, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { Annotation, type ChangeSpec, EditorState, StateEffect, Transaction } from "@codemirror/state";
import { EditorView, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { type ReactNode, useEffect, useEffectEvent, useLayoutEffect, useRef } from "react";
import { t } from "../i18n/t";

const fromOutside = Annotation.define<boolean>();

interface EditorProps {
  path: string;
  text: string;
  onText(text: string): void;
  onSave(): void;
}

export function Editor({ path, text, onText, onSave }: EditorProps): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(undefined);
  const currentText = useEffectEvent(() => text);
  const edited = useEffectEvent(onText);
  const save = useEffectEvent(() => {
    onSave();
    return true;
  });

  useEffect(() => {
    const view = new EditorView({
      parent: host.current ?? undefined,
      doc: currentText(),
      extensions: [
        // Left alone, the editor would also take a CR for a line break, and drop it.
        EditorState.lineSeparator.of("\n"),
        EditorState.phrases.of(editorPhrases),
        EditorView.clipboardInputFilter.of((pasted) => pasted.replaceAll("\r\n", "\n")),
        EditorView.contentAttributes.of({ "aria-label": t("Text of {path}", { path }), tabindex: "0" }),
        EditorView.lineWrapping,
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((made) => made.annotation(fromOutside))) edited(state.doc.toString());
        }),
        indentUnit.of(/^(\t| {4}| {2})(?=\S)/m.exec(currentText())?.[0] ?? "  "),
        keymap.of([
          { key: "Mod-s", run: () => save() },
          ...defaultKeymap,
          ...historyKeymap,
          ...searchKeymap,
          indentWithTab,
        ]),
        highlightSpecialChars(),
        history(),
        lineNumbers(),
        search({ top: true }),
        syntaxHighlighting(classHighlighter),
      ],
    });
    editor.current = view;
    import("./languages").then(
      ({ languageOf }) => view.dispatch({ effects: StateEffect.appendConfig.of(languageOf(path)) }),
      () => undefined, // Code reads well enough without colour.
    );
    return () => view.destroy();
  }, [path]);

  useLayoutEffect(() => {
    const held = editor.current?.state.doc.toString() ?? text;
    if (held === text) return;
    const annotations = [fromOutside.of(true), Transaction.addToHistory.of(false)];
    editor.current?.dispatch({ changes: smallestChange(held, text), annotations });
  }, [text]);

  return <div ref={host} className="code-editor" />;
}

/** Leaves the common start and end alone, so that the reader keeps their place when the file changes. */
function smallestChange(before: string, after: string): ChangeSpec {
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && before[head] === after[head]) head++;
  while (tail < most - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}
