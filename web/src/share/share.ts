import { t } from "../i18n/t";
import { asObject, asString, parseJson } from "../state/json";
import { readHistory } from "../transcript/history";
import type { Turn } from "../transcript/turn";

export type Share = { title: string; turns: Turn[] } | { problem: string };

/** The token in a share link, as it is written there; undefined for any other page. */
export function shareToken(page: URL, root: URL): string | undefined {
  return /^share\/([^/]+)\/?$/.exec(page.pathname.slice(root.pathname.length))?.[1];
}

/** Needs no sign-in: the token is the credential. */
export async function fetchShare(root: URL, token: string): Promise<Share> {
  try {
    const response = await fetch(new URL(`api/public/history-shares/${token}`, root));
    const body = asObject(parseJson(await response.text()));
    if (response.status === 404) return { problem: t("This link is wrong, or the conversation is no longer shared.") };
    if (response.status === 503)
      return { problem: t("The machine that keeps this conversation is offline. Try again later.") };
    if (!response.ok)
      return {
        problem:
          asString(body.error) ||
          t("The conversation could not be loaded (error {status}).", { status: response.status }),
      };
    return { title: asString(asObject(body.conversation).title), turns: readHistory(asString(body.messages_json)) };
  } catch {
    return { problem: t("The server cannot be reached. Reload to try again.") };
  }
}
