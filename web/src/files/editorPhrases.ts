import { type Phrase, t } from "../i18n/t";

const PHRASES: Phrase[] = [
  "Find",
  "Replace",
  "next",
  "previous",
  "all",
  "match case",
  "regexp",
  "by word",
  "replace",
  "replace all",
  "close",
  "Go to line",
  "go",
  "current match",
  "on line",
  "replaced match on line $",
  "replaced $ matches",
  "Control character",
  "Selection deleted",
];

/** What CodeMirror itself says, mostly in its search panel. It fills in each `$`. */
export const editorPhrases: Record<string, string> = Object.fromEntries(PHRASES.map((phrase) => [phrase, t(phrase)]));
