import { type ReactNode, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { Sentence } from "../i18n/Sentence";
import { t } from "../i18n/t";
import { Form, NewButton } from "../settings/Form";
import { Row } from "../settings/Row";
import type { AgentData } from "../settings/useAgentData";
import { asObject, asString, type JsonObject } from "../state/json";
import { Limiter } from "../state/limiter";
import { useStore } from "../state/useStore";
import { Field } from "../ui/Field";
import { LongField } from "../ui/LongField";
import { Pending } from "../ui/Pending";
import { Problem } from "../ui/Problem";
import { manageSkills, type Skill, type Skills, skillsInUse } from "./skills";

interface SkillDraft {
  name: string;
  description: string;
  body: string;
  overwrite: boolean;
}

export function SkillsTab({ skills: { value, problem, change } }: { skills: AgentData<Skills> }): ReactNode {
  const { link } = useSession();
  const { agent, settings } = useAgent();
  const choice = useStore(settings.view).skills;
  const [draft, setDraft] = useState<SkillDraft>();
  const [switches] = useState(() => new Limiter(1));
  if (!value) return <Pending problem={problem} />;

  const inUse = skillsInUse(choice, value.skills);
  const manage = (payload: JsonObject): Promise<JsonObject> => change((...to) => manageSkills(...to, payload));
  // Each switch sends the whole list, so it starts from what the one before has left.
  const use = (name: string, on: boolean): Promise<void> =>
    switches.run(async () => {
      await settings.refresh();
      const latest = settings.view.value.skills;
      const others = skillsInUse(latest, value.skills).filter((other) => other !== name);
      await settings.update({
        skills: { ...asObject(latest), enabled: true, selected: on ? [...others, name] : others },
      });
    });
  const edit = async ({ name, description, file }: Skill): Promise<void> => {
    const { body, content } = await manageSkills(link, agent.id, { action: "read", path: file });
    setDraft({ name, description, body: asString(body ?? content), overwrite: true });
  };

  if (draft) {
    const save = async (): Promise<void> => {
      const { name } = await manage({ action: "create", ...draft });
      if (choice && !draft.overwrite) await use(asString(name) || draft.name, true);
    };
    return (
      <Form
        title={draft.overwrite ? t("Edit skill") : t("Add a skill")}
        onSave={save}
        onClose={() => setDraft(undefined)}
      >
        <Field
          label={t("Name")}
          required
          readOnly={draft.overwrite}
          placeholder="release-notes"
          value={draft.name}
          onText={(name) => setDraft({ ...draft, name })}
        />
        <Field
          label={t("When to use it")}
          required
          placeholder={t("I ask for release notes")}
          value={draft.description}
          onText={(description) => setDraft({ ...draft, description })}
        />
        <LongField
          label={t("Instructions")}
          required
          rows={10}
          value={draft.body}
          onText={(body) => setDraft({ ...draft, body })}
        />
      </Form>
    );
  }
  return (
    <div className="stack">
      <p className="muted">
        {t(
          "A skill is a set of instructions for one kind of task. Every engine is told of those that are switched on.",
        )}
      </p>
      <ul className="setting-rows">
        {value.skills.map((skill) => (
          <Row
            key={skill.name}
            name={skill.name}
            detail={skill.description}
            on={inUse.includes(skill.name)}
            onSwitch={(on) => use(skill.name, on)}
            onEdit={() => edit(skill)}
            onRemove={() => manage({ action: "delete", name: skill.name })}
          >
            <Problem text={skill.problem} />
          </Row>
        ))}
      </ul>
      <NewButton
        label={t("New skill")}
        onClick={() => setDraft({ name: "", description: "", body: "", overwrite: false })}
      />
      <p className="muted">
        <Sentence
          phrase="You can also put a folder with a {file} in {folder}."
          values={{ file: <code>SKILL.md</code>, folder: <code>{value.folder}</code> }}
        />
      </p>
    </div>
  );
}
