import { type ReactNode, useState } from "react";
import { ChoiceField } from "../ui/ChoiceField";
import { Problem } from "../ui/Problem";
import { chooseLanguage, LANGUAGES, type Language, language } from "./language";
import { t } from "./t";

export function LanguagePicker(): ReactNode {
  const [refused, setRefused] = useState(false);
  return (
    <>
      <ChoiceField
        label={t("Language")}
        value={language}
        choices={Object.entries(LANGUAGES)}
        onChoose={(next) => setRefused(!chooseLanguage(next as Language))}
      />
      <Problem
        text={refused ? t("This browser cannot store the choice. Change the browser's own language instead.") : ""}
      />
    </>
  );
}
