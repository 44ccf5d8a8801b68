import { t } from "../i18n/t";
import { asObject, asString, type JsonObject, parseJson } from "../state/json";

export type Api = (
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE",
  path: string,
  body?: unknown,
) => Promise<JsonObject>;

const TIMEOUT_MS = 30_000;

/** Calls the HTTP API of the gateway that served the page. A failure rejects with a sentence for the user. */
export function gatewayApi(pageUrl: string, token?: string): Api {
  return async (method, path, body) => {
    const response = await fetch(new URL(`api/${path}`, pageUrl), {
      method,
      headers: token ? { authorization: `Bearer ${token}` } : {},
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(() => {
      throw new Error(t("The gateway did not answer. Check the connection and try again."));
    });
    const reply = asObject(parseJson(await response.text()));
    if (response.ok) return reply;
    const cause = asString(reply.error);
    if (!cause) throw new Error(t("The gateway answered with status {status}.", { status: response.status }));
    throw new Error(`${cause.charAt(0).toUpperCase()}${cause.slice(1)}.`);
  };
}
