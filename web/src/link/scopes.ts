import type { ServerHello } from "../gen/patchbay/v2/link_pb";

const SCOPES = ["read", "write", "approvals", "terminal", "admin"] as const;
export type Scope = (typeof SCOPES)[number];

/** What the token allows. A gateway that knows no scopes allows everything. */
export function readScopes({ capabilities, scopes }: ServerHello): ReadonlySet<Scope> {
  const scoped = capabilities.includes("PATCHBAY_SCOPES_V1");
  return new Set(SCOPES.filter((scope) => !scoped || scopes.includes(scope)));
}
