import type { Context } from "hono";
import { getCookie, setCookie } from "hono/cookie";
import { SECOND } from "../../schema/time.ts";

export const SESSION_COOKIE = "turnlog_session";

/** Over https a name begins with `__Host-`, which makes the cookie Secure, and one that no neighbouring site can set. */
function prefixOf(c: Context): "host" | undefined {
  return c.req.url.startsWith("https:") ? "host" : undefined;
}

export function readCookie(c: Context, name: string): string | undefined {
  const prefix = prefixOf(c);
  return (prefix ? getCookie(c, name, prefix) : getCookie(c, name)) || undefined;
}

/** Lax, since the way back from the provider begins on another site. */
export function writeCookie(c: Context, name: string, value: string, lifeMs: number): void {
  const prefix = prefixOf(c);
  setCookie(c, name, value, { httpOnly: true, sameSite: "Lax", maxAge: lifeMs / SECOND, ...(prefix && { prefix }) });
}

export function clearCookie(c: Context, name: string): void {
  writeCookie(c, name, "", 0);
}
