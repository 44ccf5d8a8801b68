import { language } from "./language";
import type { chinese } from "./zh";

/** An English text that has a translation, so that one without does not compile. */
export type Phrase = keyof typeof chinese;

// Waiting here lets a module's constants be translated too.
const catalog: Partial<Record<Phrase, string>> = language === "zh" ? (await import("./zh")).chinese : {};

/** The phrase in the page's language, with each `{name}` filled in. */
export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  return (catalog[phrase] ?? phrase).replace(/\{(\w+)\}/g, (slot, name: string) => String(values[name] ?? slot));
}
