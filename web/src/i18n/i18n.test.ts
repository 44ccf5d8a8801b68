import { afterEach, expect, test, vi } from "vitest";
import { chinese } from "./zh";

const sources = import.meta.glob<string>(["../**/*.{ts,tsx}", "!./zh/*", "!../gen/**", "!../**/*.test.ts"], {
  query: "?raw",
  import: "default",
  eager: true,
});

function slots(text: string): string {
  return [...new Set(text.match(/\{\w+\}/g))].sort().join();
}

/** Loads the modules afresh, as a browser with these languages and this stored choice would. */
async function visit(languages: string[], stored?: string) {
  vi.resetModules();
  vi.stubGlobal("window", { navigator: { languages } });
  const forbidden = (): never => {
    throw new Error("storage is forbidden");
  };
  vi.stubGlobal("localStorage", { getItem: () => stored ?? forbidden(), setItem: forbidden });
  return { ...(await import("./language")), ...(await import("./t")) };
}

afterEach(() => vi.unstubAllGlobals());

test("every translation says something and keeps its phrase's slots", () => {
  const broken = Object.entries(chinese).filter(([phrase, text]) => !text.trim() || slots(phrase) !== slots(text));
  expect(broken).toEqual([]);
});

test("every phrase is used", () => {
  const code = Object.values(sources).join("\n");
  const unused = Object.keys(chinese).filter(
    (key) => !code.includes(JSON.stringify(key)) && !code.includes(`'${key}'`),
  );
  expect(unused).toEqual([]);
});

test.each([
  { languages: ["de", "zh-TW", "en"], stored: undefined, text: "移除 {x}$&", locales: ["zh-CN"] },
  { languages: ["en-GB", "zh"], stored: "nonsense", text: "Remove {x}$&", locales: ["en-GB", "en"] },
  { languages: ["zh-CN"], stored: "en", text: "Remove {x}$&", locales: ["en"] },
  { languages: ["de"], stored: undefined, text: "Remove {x}$&", locales: ["de", "en"] },
])("a browser with $languages that stored $stored reads $text", async ({ languages, stored, text, locales }) => {
  const page = await visit(languages, stored);
  expect([page.t("Remove {name}", { name: "{x}$&" }), page.locales]).toEqual([text, locales]);
});

test("a choice that cannot be stored is refused without an error", async () => {
  expect((await visit(["en"])).chooseLanguage("zh")).toBe(false);
});
