import { css } from "@codemirror/lang-css";
import { html } from "@codemirror/lang-html";
import { javascript } from "@codemirror/lang-javascript";
import { markdown } from "@codemirror/lang-markdown";
import { StreamLanguage, type StreamParser } from "@codemirror/language";
import { c, cpp, csharp, dart, java, kotlin, scala } from "@codemirror/legacy-modes/mode/clike";
import { diff } from "@codemirror/legacy-modes/mode/diff";
import { dockerFile } from "@codemirror/legacy-modes/mode/dockerfile";
import { go } from "@codemirror/legacy-modes/mode/go";
import { json } from "@codemirror/legacy-modes/mode/javascript";
import { lua } from "@codemirror/legacy-modes/mode/lua";
import { properties } from "@codemirror/legacy-modes/mode/properties";
import { protobuf } from "@codemirror/legacy-modes/mode/protobuf";
import { python } from "@codemirror/legacy-modes/mode/python";
import { ruby } from "@codemirror/legacy-modes/mode/ruby";
import { rust } from "@codemirror/legacy-modes/mode/rust";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import { standardSQL } from "@codemirror/legacy-modes/mode/sql";
import { swift } from "@codemirror/legacy-modes/mode/swift";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { xml } from "@codemirror/legacy-modes/mode/xml";
import { yaml } from "@codemirror/legacy-modes/mode/yaml";
import type { Extension } from "@codemirror/state";

/** By the endings of a file's name. */
const LANGUAGES: [endings: string, language: (() => Extension) | StreamParser<unknown>][] = [
  ["js mjs cjs jsx", () => javascript({ jsx: true })],
  ["ts mts cts", () => javascript({ typescript: true })],
  ["tsx", () => javascript({ typescript: true, jsx: true })],
  ["html htm vue svelte", html],
  ["css scss less", css],
  ["md markdown mdx", markdown],
  ["c h", c],
  ["cc cpp cxx hpp", cpp],
  ["cs", csharp],
  ["dart", dart],
  ["diff patch", diff],
  ["dockerfile containerfile", dockerFile],
  ["go", go],
  ["ini env conf properties", properties],
  ["java", java],
  ["json jsonc", json],
  ["kt kts", kotlin],
  ["lua", lua],
  ["proto", protobuf],
  ["py pyi", python],
  ["rb gemfile", ruby],
  ["rs", rust],
  ["scala", scala],
  ["sh bash zsh makefile", shell],
  ["sql", standardSQL],
  ["swift", swift],
  ["toml", toml],
  ["xml", xml],
  ["yaml yml", yaml],
];

export function languageOf(path: string): Extension {
  const ending = path.toLowerCase().split(/[./]/).at(-1) ?? "";
  const language = LANGUAGES.find(([endings]) => endings.split(" ").includes(ending))?.[1];
  if (!language) return [];
  return typeof language === "function" ? language() : StreamLanguage.define(language);
}
