import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { SECOND } from "../../schema/time.ts";

export const SESSION_COOKIE = "turnlog_session";

/** Over https the name gets the prefix `__Host-`. The cookie is then Secure, and no sibling subdomain can set it. */
function prefixOf(c: Context): "host" | undefined {
  return c.req.url.startsWith("https:") ? "host" : undefined;
}

export function readCookie(c: Context, name: string): string | undefined {
  const prefix = prefixOf(c);
  return (prefix ? getCookie(c, name, prefix) : getCookie(c, name)) || undefined;
}

/** SameSite is Lax and not Strict, since the identity provider redirects the browser here from another site. */
export function writeCookie(c: Context, name: string, value: string, lifeMs: number): void {
  const prefix = prefixOf(c);
  setCookie(c, name, value, { httpOnly: true, sameSite: "Lax", maxAge: lifeMs / SECOND, ...(prefix && { prefix }) });
}

export function clearCookie(c: Context, name: string): void {
  writeCookie(c, name, "", 0);
}
