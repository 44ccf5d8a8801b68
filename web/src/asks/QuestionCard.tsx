import "./questions.css";
import { MessageCircleQuestion } from "lucide-react";
import { type ReactNode, useId, useState } from "react";
import { t } from "../i18n/t";
import { useScope } from "../signin/Needs";
import { parseJson } from "../state/json";
import { forget, keep, kept } from "../state/kept";
import { revealHidden } from "../tools/arguments";
import type { ToolPart } from "../transcript/turn";
import { Field } from "../ui/Field";
import { AnswerFoot } from "./AnswerFoot";
import { useAnswer } from "./context";
import { type Choice, MAX_ANSWER_LENGTH, NO_CHOICE, type Question, readQuestions, toAnswers } from "./questions";

/** Puts an agent's questions to the user. It goes away when the stream says so, whichever device answered. */
export function QuestionCard({ tool }: { tool: ToolPart }): ReactNode {
  const { key, delivery, give } = useAnswer(tool.id);
  const [choices, setChoices] = useState(() => keptChoices(key));
  const questions = readQuestions(tool.args);
  const request = toAnswers(questions, choices);
  const locked = !useScope("approvals") || (delivery !== undefined && delivery.state !== "refused");
  const choose = (questionId: string, choice: Choice): void => {
    const next = new Map(choices).set(questionId, choice);
    keep(key, JSON.stringify([...next]));
    setChoices(next);
  };
  const send = async (): Promise<void> => {
    if (await give({ action: "tool_answer", request })) forget(key);
  };
  return (
    <section className="approval" aria-label={t("Question from the agent")}>
      <h2>
        <MessageCircleQuestion /> <span>{t("The agent asks")}</span>
      </h2>
      {questions.map((question) => (
        <Asked
          key={question.id}
          question={question}
          choice={choices.get(question.id) ?? NO_CHOICE}
          locked={locked}
          onChoice={(choice) => choose(question.id, choice)}
        />
      ))}
      <AnswerFoot delivery={delivery}>
        <button type="button" className="button primary" disabled={!request} onClick={send}>
          {t("Send answer")}
        </button>
      </AnswerFoot>
    </section>
  );
}

function keptChoices(key: string): ReadonlyMap<string, Choice> {
  return new Map(parseJson(kept(key) ?? "[]") as [string, Choice][]);
}

interface AskedProps {
  question: Question;
  choice: Choice;
  locked: boolean;
  onChoice(choice: Choice): void;
}

function Asked({ question, choice, locked, onChoice }: AskedProps): ReactNode {
  const { header, prompt, options, closed, multiple, optional, numeric } = question;
  const { labels, words } = choice;
  const name = useId();
  const pick = (label: string, checked: boolean): void => {
    if (!multiple) onChoice({ labels: [label], words: "" });
    else onChoice({ words, labels: checked ? [...labels, label] : labels.filter((other) => other !== label) });
  };
  return (
    <fieldset className="question" disabled={locked}>
      <legend>
        {header && <small>{revealHidden(header)}</small>}
        {revealHidden(prompt)}
        {optional && <small>{t("This one is optional.")}</small>}
      </legend>
      {options.map(({ label, description, recommended }) => (
        <label key={label} className="option">
          <input
            type={multiple ? "checkbox" : "radio"}
            name={name}
            checked={labels.includes(label)}
            onChange={(event) => pick(label, event.target.checked)}
          />
          <span>
            {revealHidden(label)} {recommended && <small className="recommended">{t("Recommended")}</small>}
            {description && <small>{revealHidden(description)}</small>}
          </span>
        </label>
      ))}
      {!closed && (
        <Field
          label={options.length > 0 ? t("Or in your own words") : t("Your answer")}
          value={words}
          maxLength={MAX_ANSWER_LENGTH}
          hint={numeric ? t("Give a number.") : undefined}
          onText={(text) => onChoice({ labels: multiple ? labels : [], words: text })}
        />
      )}
    </fieldset>
  );
}
