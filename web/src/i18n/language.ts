export const LANGUAGES = { en: "English", zh: "中文" } as const;
export type Language = keyof typeof LANGUAGES;

const KEY = "patchbay:language";

function chosen(): string | null {
  try {
    return localStorage.getItem(KEY);
  } catch {
    return null; // the browser forbids storage
  }
}

function isLanguage(tag: string): tag is Language {
  return Object.hasOwn(LANGUAGES, tag);
}

function primary(tag: string): string {
  return tag.toLowerCase().split("-")[0] ?? "";
}

// Node has a navigator too, whose language would make unit tests depend on the machine.
const preferred: readonly string[] = globalThis.window?.navigator?.languages ?? [];

/** The one chosen on this device, or else the browser's first that the page has. */
export const language: Language = [chosen() ?? "", ...preferred].map(primary).find(isLanguage) ?? "en";

/** For dates and times. An English page keeps the reader's regional forms, unless they would put Chinese in it. */
export const locales: string[] =
  language === "zh" ? ["zh-CN"] : [...preferred.filter((tag) => primary(tag) !== "zh"), "en"];

/** Reloads the page, which keeps its drafts and its place. False if the browser would not keep the choice. */
export function chooseLanguage(next: Language): boolean {
  try {
    localStorage.setItem(KEY, next);
  } catch {
    return false;
  }
  location.reload();
  return true;
}
