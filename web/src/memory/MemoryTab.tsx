import { type ReactNode, useState } from "react";
import { useAgent, useSession } from "../app/context";
import { baseName } from "../folders/paths";
import { useWorkdir } from "../folders/useWorkdir";
import { t } from "../i18n/t";
import { Form, NewButton } from "../settings/Form";
import { Row } from "../settings/Row";
import type { AgentData } from "../settings/useAgentData";
import { ChoiceField } from "../ui/ChoiceField";
import { Field } from "../ui/Field";
import { LongField } from "../ui/LongField";
import { Pending } from "../ui/Pending";
import { type Memory, manageMemory, readMemory } from "./memories";

export function MemoryTab({ memories: { value, problem, change } }: { memories: AgentData<Memory[]> }): ReactNode {
  const { link } = useSession();
  const agentId = useAgent().agent.id;
  const current = useWorkdir();
  const [draft, setDraft] = useState<Memory & { verb: "write" | "update" }>();
  if (!value) return <Pending problem={problem} />;

  const manage = (verb: string, args: object): Promise<unknown> => change((...to) => manageMemory(...to, verb, args));
  const edit = async ({ slug, scope, workdir }: Memory): Promise<void> => {
    const whole = await manageMemory(link, agentId, "read", { slug, scope, workdir });
    setDraft({ ...readMemory({ slug, scope, ...whole }), workdir: workdir || current, verb: "update" });
  };

  if (draft) {
    const { verb, ...memory } = draft;
    return (
      <Form
        title={verb === "write" ? t("Add a memory") : t("Edit memory")}
        onSave={() => manage(verb, memory)}
        onClose={() => setDraft(undefined)}
      >
        <Field
          label={t("Name")}
          required
          readOnly={verb === "update"}
          placeholder="package-manager"
          value={draft.slug}
          onText={(slug) => setDraft({ ...draft, slug })}
        />
        <LongField
          label={t("What to remember")}
          required
          placeholder={t("We use pnpm, never npm.")}
          value={draft.body}
          onText={(body) => setDraft({ ...draft, body })}
        />
        <ChoiceField
          label={t("Where it holds")}
          value={draft.scope}
          choices={[
            ["global", t("In every folder")],
            ["project", t("Only in {folder}", { folder: baseName(draft.workdir) })],
          ]}
          onChoose={(scope) => setDraft({ ...draft, scope })}
        />
      </Form>
    );
  }
  return (
    <div className="stack">
      <p className="muted">
        {t("A memory is a fact about you or a project. Every engine is told it before it answers.")}
      </p>
      <ul className="setting-rows">
        {value.map((memory) => (
          <Row
            key={`${memory.workdir}/${memory.slug}`}
            name={memory.slug}
            detail={[
              memory.workdir && t("Only in {folder}", { folder: baseName(memory.workdir) }),
              memory.body || memory.description,
            ]
              .filter(Boolean)
              .join(" · ")}
            onEdit={() => edit(memory)}
            onRemove={() => manage("delete", memory)}
          />
        ))}
      </ul>
      <NewButton
        label={t("New memory")}
        onClick={() => setDraft({ ...readMemory({ workdir: current }), verb: "write" })}
      />
    </div>
  );
}
