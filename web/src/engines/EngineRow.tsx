import { type ComponentProps, type ReactNode, useState } from "react";
import { serves } from "../agents/directory";
import { useAgent, useSession } from "../app/context";
import { useWorkdir } from "../folders/useWorkdir";
import { t } from "../i18n/t";
import { Row } from "../settings/Row";
import { Problem } from "../ui/Problem";
import { Spinner } from "../ui/Spinner";
import { useAction } from "../ui/useAction";
import type { Provider } from "./providers";
import { askEngines } from "./requests";

type EngineRowProps = { provider: Provider } & Pick<ComponentProps<typeof Row>, "detail" | "onEdit" | "onRemove">;

/** An engine, with a test that shows its own error. */
export function EngineRow({ provider, ...row }: EngineRowProps): ReactNode {
  const { link } = useSession();
  const { agent, settings } = useAgent();
  const workdir = useWorkdir();
  const [passed, setPassed] = useState("");
  const testing = useAction();
  const test = async (): Promise<void> => {
    setPassed("");
    if (!serves(agent, "ENGINES")) {
      await settings.listModels(provider.baseUrl, "", provider);
      return setPassed(t("The endpoint listed its models."));
    }
    const [model] = provider.models;
    await askEngines(link, agent.id, { action: "test", providerId: provider.id, model, workdir });
    setPassed(
      provider.acp ? t("It started and opened a session.") : t("The model {model} answered.", { model: model ?? "" }),
    );
  };
  const button = (
    <button
      type="button"
      className="button quiet"
      aria-label={t("Test {name}", { name: provider.name })}
      disabled={testing.busy}
      onClick={() => testing.run(test)}
    >
      {testing.busy && <Spinner />} {t("Test")}
    </button>
  );
  return (
    <Row name={provider.name} actions={button} {...row}>
      <Problem text={testing.problem} />
      {passed && (
        <small className="success-text" role="status">
          {passed}
        </small>
      )}
    </Row>
  );
}
