import { asObjects, asString, type JsonObject } from "../state/json";

export interface Question {
  id: string;
  header: string;
  prompt: string;
  options: { label: string; description: string; recommended: boolean }[];
  /** It takes no answer in the user's own words. */
  closed: boolean;
  multiple: boolean;
  optional: boolean;
  numeric: boolean;
}

/** What the user has put in for one question. */
export interface Choice {
  labels: string[];
  words: string;
}

export const NO_CHOICE: Choice = { labels: [], words: "" };
export const MAX_ANSWER_LENGTH = 2000;

export function readQuestions(args: JsonObject): Question[] {
  return asObjects(args.questions).map((question, index) => ({
    id: asString(question.id) || `q${index + 1}`,
    header: asString(question.header),
    prompt: asString(question.prompt),
    options: asObjects(question.options).map((option) => ({
      label: asString(option.label),
      description: asString(option.description),
      recommended: option.recommended === true,
    })),
    closed: question.closed === true,
    multiple: question.multiple === true,
    optional: question.optional === true,
    numeric: Boolean(question.format),
  }));
}

/** The request that answers the questions, or undefined while one that needs an answer has none. */
export function toAnswers(questions: Question[], choices: ReadonlyMap<string, Choice>): JsonObject[] | undefined {
  const answers: JsonObject[] = [];
  for (const { id: questionId, optional } of questions) {
    const { labels, words } = choices.get(questionId) ?? NO_CHOICE;
    if (labels.length === 0 && !words.trim() && !optional) return undefined;
    for (const selectedLabel of labels) answers.push({ questionId, selectedLabel });
    if (words.trim()) answers.push({ questionId, selectedLabel: words.trim(), custom: true });
  }
  return answers;
}
