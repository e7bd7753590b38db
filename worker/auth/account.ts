// An address can be given to someone else, but a provider never gives out a `sub` twice. So an address is pinned to the
// account that first signs in with it.
import { digest } from "../core/text/digest.ts";

/** `realm` is what a `sub` is unique within. This is stored, so its spelling can never change. */
export function accountOf(realm: string, sub: string): string {
  return `${digest(realm)}:${digest(sub)}`;
}

/** Accounts of two realms cannot be compared. Only the operator changes the realm, and everyone is then pinned anew. */
export function isAnotherAccount(pinned: string | null, given: string | null): boolean {
  return pinned !== null && given !== null && pinned !== given && pinned.split(":")[0] === given.split(":")[0];
}
