// An address can be given to someone else, but a provider never gives out a `sub` twice. So an address is pinned to the
// account that first signs in with it.
import { digest } from "../core/text/digest.ts";

/**
 * `realm` is the issuer, plus the client's id where each client gets other subjects. The result is stored, so never
 * change its form.
 */
export function accountOf(realm: string, sub: string): string {
  return `${digest(realm)}:${digest(sub)}`;
}

/**
 * False for accounts of different realms: the operator has then changed the provider, and each address is pinned anew.
 */
export function isAnotherAccount(pinned: string | null, given: string | null): boolean {
  return pinned !== null && given !== null && pinned !== given && pinned.split(":")[0] === given.split(":")[0];
}
