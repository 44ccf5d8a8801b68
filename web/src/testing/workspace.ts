import { onTestFinished, vi } from "vitest";
import { memoryStorage } from "../state/storage";
import { Workspace } from "../workspace/workspace";
import { ScriptedGateway } from "./gateway";

/** A workspace on a live link, with fake timers for as long as the test runs. */
export async function openWorkspace(
  workdir = "/srv/shop",
): Promise<{ gateway: ScriptedGateway; workspace: Workspace }> {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const gateway = new ScriptedGateway();
  gateway.link.start();
  await gateway.greet();
  return { gateway, workspace: new Workspace(gateway.link, "agent", workdir, memoryStorage()) };
}
