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

/** The one chosen on this device, or else the browser's first that the page has. */
export const language: Language =
  [chosen() ?? "", ...(globalThis.navigator?.languages ?? [])]
    .map((tag) => tag.toLowerCase().split("-")[0] ?? "")
    .find(isLanguage) ?? "en";

/** Reloads the page, which keeps its drafts and its place. */
export function chooseLanguage(next: Language): void {
  localStorage.setItem(KEY, next);
  location.reload();
}
