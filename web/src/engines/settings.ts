import { t } from "../i18n/t";
import { describeError, isPassing, RequestError } from "../link/errors";
import type { Link } from "../link/link";
import { askAgent, onPush, whenReachable } from "../link/requests";
import { asObject, asString, type JsonObject, parseJson } from "../state/json";
import { Refresher } from "../state/refresher";
import { type Stop, Store, stopAll } from "../state/store";
import { type Endpoint, type Provider, readModelNames, readProviders, writeEndpoint } from "./providers";

/** What the agent lets a browser do besides chat and files. */
export interface Gates {
  terminal: boolean;
  git: boolean;
  tunnels: boolean;
}

export interface SettingsView {
  /** Undefined until the agent has answered. */
  providers?: Provider[];
  defaultModel?: unknown;
  /** Which skills are switched on, as the agent has it. */
  skills?: unknown;
  workdir: string;
  /** Undefined until the agent has answered. */
  gates?: Gates;
  problem: string;
}

/** One agent's settings, as far as the page needs them. */
export class Settings {
  readonly view = new Store<SettingsView>({ workdir: "", problem: "" });

  private readonly loader = new Refresher(() => this.load());

  constructor(
    private readonly link: Link,
    private readonly agentId: string,
  ) {}

  start(): Stop {
    return stopAll(
      onPush(this.link, "settingsEvent", (event, from) => from === this.agentId && this.take(event.settingsJson)),
      whenReachable(this.link, this.agentId, () => this.loader.demand()),
      () => this.loader.stop(),
    );
  }

  /** Reads the settings again, which also makes the agent look for ACP commands. */
  async refresh(): Promise<void> {
    const reply = await askAgent(this.link, this.agentId, { case: "settingsGet", value: {} }, "settingsGetResp");
    this.take(reply.settingsJson);
  }

  async saveEndpoint(endpoint: Endpoint): Promise<void> {
    const providers = await this.currentProviders();
    const index = providers.findIndex((provider) => provider.id === endpoint.id);
    const saved = writeEndpoint(endpoint, providers[index]);
    await this.update({
      customProviders: index < 0 ? [...providers, saved] : providers.with(index, saved),
      providerApiKeyUpdates: endpoint.apiKey ? { [endpoint.id]: endpoint.apiKey } : undefined,
    });
  }

  async removeEndpoint(id: string): Promise<void> {
    await this.update({ customProviders: (await this.currentProviders()).filter((provider) => provider.id !== id) });
  }

  /** Has the agent ask an endpoint for its models. Naming a stored provider uses its stored address and key. */
  async listModels(baseUrl: string, apiKey: string, stored?: Provider): Promise<string[]> {
    const providerId = stored?.baseUrl === baseUrl ? stored.id : "";
    const value = { providerType: stored?.type ?? "codex", baseUrl, apiKey, providerId };
    const reply = await askAgent(this.link, this.agentId, { case: "providerModels", value }, "providerModelsResp");
    return readModelNames(reply.modelsJson);
  }

  /** A provider left out of an update is deleted, so an update starts from the agent's own list. */
  private async currentProviders(): Promise<JsonObject[]> {
    await this.refresh();
    return (this.view.value.providers ?? []).map((provider) => provider.raw);
  }

  async update(change: JsonObject): Promise<void> {
    const request = { case: "settingsUpdate", value: { settingsJson: JSON.stringify(change) } } as const;
    const reply = await askAgent(this.link, this.agentId, request, "settingsUpdateResp");
    if (!reply.accepted) throw new RequestError("agent", reply.message || t("The agent refused the change."));
  }

  private async load(): Promise<"done" | "retry"> {
    if (!this.link.scopes.value.has("write")) return "done";
    try {
      await this.refresh();
      return "done";
    } catch (error) {
      if (!this.link.live) return "done";
      this.view.patch({ problem: describeError(error) });
      return isPassing(error) ? "retry" : "done";
    }
  }

  /** A key that is missing keeps its value. */
  private take(settingsJson: string): void {
    const settings = asObject(parseJson(settingsJson));
    const { providers = [], defaultModel, skills, workdir, gates } = this.view.value;
    this.view.set({
      providers: "customProviders" in settings ? readProviders(settings.customProviders) : providers,
      defaultModel: "selectedModel" in settings ? settings.selectedModel : defaultModel,
      skills: "skills" in settings ? settings.skills : skills,
      workdir: "system" in settings ? asString(asObject(settings.system).workdir) : workdir,
      gates: "remote" in settings || !gates ? readGates(asObject(settings.remote)) : gates,
      problem: "",
    });
  }
}

function readGates(remote: JsonObject): Gates {
  return {
    terminal: remote.enableWebTerminal === true,
    git: remote.enableWebGit === true,
    tunnels: remote.enableWebTunnels === true,
  };
}
