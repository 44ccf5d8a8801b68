import { t } from "../i18n/t";

const MAX_TOKEN_LENGTH = 4096;

/** The token in a sign-in URL, or in just its fragment. */
export function tokenInUrl(url: string): string | undefined {
  const encoded = /#(?:.*&)?token=([^&\s]*)/.exec(url)?.[1];
  if (encoded === undefined) return undefined;
  try {
    // Not URLSearchParams: it would turn the "+" of a base64 token into a space.
    return decodeURIComponent(encoded).trim();
  } catch {
    return encoded;
  }
}

/** The one-time code in a pairing URL, or in just its fragment. */
export function pairingCodeInUrl(url: string): string | undefined {
  return /#pair=([\w-]*)/.exec(url)?.[1];
}

/** The token in what the user pasted: the token itself or a sign-in URL, with whatever came along. */
export function readPastedToken(pasted: string): string {
  const text = pasted.replace(/[\u200B-\u200D\u2060\uFEFF]/g, "").trim();
  const token = tokenInUrl(text) ?? text;
  if (!token) throw new Error(t("Paste the token or the sign-in link first."));
  if (token.length > MAX_TOKEN_LENGTH)
    throw new Error(t("A token has at most {count} characters.", { count: MAX_TOKEN_LENGTH }));
  return token;
}
