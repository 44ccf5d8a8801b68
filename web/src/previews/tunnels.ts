import type { TunnelStatus } from "../gen/patchbay/v2/tunnels_pb";
import { t } from "../i18n/t";
import type { Workspace } from "../workspace/workspace";

/** The lifetimes that an agent accepts. */
export const LIFETIMES: [seconds: number, label: string][] = [
  [900, t("15 minutes")],
  [3600, t("1 hour")],
  [14_400, t("4 hours")],
  [0, t("Never")],
];
export const DEFAULT_LIFETIME_SECONDS = 3600;

export interface TunnelChange {
  action: "create" | "close" | "check";
  tunnelId?: string;
  targetUrl?: string;
  ttlSeconds?: number;
  projectPathKey?: string;
}

/** The new list comes as a push. */
export async function changeTunnel(workspace: Workspace, value: TunnelChange): Promise<void> {
  const { errorCode, errorMessage } = await workspace.ask({ case: "tunnelMutation", value }, "tunnelMutationResult");
  if (errorCode || errorMessage) throw new Error(errorMessage || errorCode);
}

/** Completes a port, or a host and port, to the URL that an agent expects. */
export function targetUrl(typed: string): string {
  const text = typed.trim();
  if (/^:?\d+(\/|$)/.test(text)) return `http://localhost:${text.replace(/^:/, "")}`;
  return text.includes("://") ? text : `http://${text}`;
}

/** The gateway sends this address on to the tunnel: to an origin of its own, if it has one to offer. */
export function tunnelUrl({ slug }: Pick<TunnelStatus, "slug">, pageUrl: string): string {
  return new URL(`t/${encodeURIComponent(slug)}/.patchbay/open`, pageUrl).href;
}
