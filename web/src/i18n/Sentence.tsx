import { createElement, Fragment, type ReactNode } from "react";
import { type Phrase, t } from "./t";

/** As `t`, for a phrase whose `{slots}` hold elements. */
export function Sentence({ phrase, values }: { phrase: Phrase; values: Record<string, ReactNode> }): ReactNode {
  // Splitting on a group leaves the slots' names at the odd places.
  const parts = t(phrase).split(/\{(\w+)\}/);
  return createElement(Fragment, null, ...parts.map((part, at) => (at % 2 ? values[part] : part)));
}
