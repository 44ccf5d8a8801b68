import { language } from "./language";
import type { chinese } from "./zh";

/** An English text that has a translation, so that one without does not compile. */
export type Phrase = keyof typeof chinese;
type Catalog = Record<Phrase, string>;

async function load(): Promise<Catalog | undefined> {
  if (language === "en") return undefined;
  try {
    return (await import("./zh")).chinese;
  } catch {
    return undefined; // On a bad network an English page is better than none.
  }
}

// Waiting here lets a module's constants be translated too.
const catalog = await load();

globalThis.document?.documentElement.setAttribute("lang", catalog ? "zh-CN" : "en");

/** The phrase in the page's language, with each `{name}` filled in. */
export function t(phrase: Phrase, values: Record<string, string | number> = {}): string {
  return (catalog?.[phrase] ?? phrase).replace(/\{(\w+)\}/g, (slot, name: string) => String(values[name] ?? slot));
}
