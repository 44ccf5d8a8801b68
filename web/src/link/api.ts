import { t } from "../i18n/t";
import { asObject, asString, type JsonObject, parseJson } from "../state/json";
import { RequestError } from "./errors";

export type Api = (
  method: "GET" | "POST" | "PUT" | "PATCH" | "DELETE",
  path: string,
  body?: unknown,
) => Promise<JsonObject>;

const TIMEOUT_MS = 30_000;
/** What a proxy answers for a gateway that is away, and the gateway while it cannot serve. */
const PASSING_STATUSES = [502, 503, 504];

/** Calls the HTTP API of the gateway that served the page. A failure is a RequestError with a sentence for the user. */
export function gatewayApi(pageUrl: string, token?: string): Api {
  return async (method, path, body) => {
    const response = await fetch(new URL(`api/${path}`, pageUrl), {
      method,
      headers: token ? { authorization: `Bearer ${token}` } : {},
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    }).catch(unanswered);
    const reply = asObject(parseJson(await response.text().catch(unanswered)));
    if (response.ok) return reply;
    const { status } = response;
    const cause = asString(reply.error);
    const sentence = cause
      ? `${cause.charAt(0).toUpperCase()}${cause.slice(1)}.`
      : t("The gateway answered with status {status}.", { status });
    throw new RequestError(PASSING_STATUSES.includes(status) ? "unanswered" : "gateway", sentence);
  };
}

function unanswered(): never {
  throw new RequestError("unanswered", t("The gateway did not answer. Check the connection and try again."));
}
