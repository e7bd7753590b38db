// E-mail addresses as people type and paste them. A user is usually one, but can be any name.

const ADDRESS = /^[^\s@<>,;"]+@[^\s@<>,;"+]+$/;
/** The query parameters that take a user. */
const USER_PARAMETER = /(?<=^|[?&])(user|actor)=([^&#]*\+[^&#]*)/g;

export function isAddress(text: string): boolean {
  return ADDRESS.test(text);
}

/** The one address in `bob@example.com`, `Bob <bob@example.com>;` or `mailto:bob@example.com`. Otherwise null. */
export function addressIn(text: string): string | null {
  const whole = text.trim().replace(/[,;]$/, "");
  const address = (/^[^@<>]*<([^<>]*)>$/.exec(whole)?.[1] ?? whole).trim().replace(/^mailto:/i, "");
  return isAddress(address) ? address : null;
}

/** Whether a stored name means this user. Events can name `bob <bob@example.com>`, and so could tokens of release 0.2.0. */
export function isNameOf(name: string | null, user: string): boolean {
  return name !== null && (name === user || addressIn(name) === user);
}

/**
 * In a query a `+` stands for a space, but an address has no spaces, and `user=dev+ci@example.com` is how people type one.
 * This escapes such a plus. `user=Ann+Lee` keeps its space, and so does `user=+ann%40example.com`, which a form encoded.
 */
export function escapePlusInAddresses(urlOrQuery: string): string {
  return urlOrQuery.replace(USER_PARAMETER, (parameter, name: string, value: string) => {
    const escaped = value.replaceAll("+", "%2B");
    const isPadded = value.startsWith("+") && !value.includes("@");
    return !isPadded && isAddress(new URLSearchParams(`v=${escaped}`).get("v") ?? "")
      ? `${name}=${escaped}`
      : parameter;
  });
}

/** A query in which a space in a user's name cannot be taken for a plus. */
export function encodeQuery(query: Record<string, string> | URLSearchParams): string {
  return new URLSearchParams(query).toString().replace(USER_PARAMETER, (parameter) => parameter.replaceAll("+", "%20"));
}
