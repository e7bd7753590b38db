import type { Share } from "../../schema/api/share.ts";
import { LIMITS } from "../../schema/limits.ts";
import { compareText } from "../../schema/measure.ts";
import type { Keyed, ShareLine } from "../core/import/line-schema.ts";
import type { Actor, AuditLog } from "./audit-log.ts";
import { hasExpired } from "./expiry.ts";
import { Records } from "./records.ts";

/** Someone who may be shared with. A share with "everyone" reaches them only if `maySignIn`. */
export type Recipient = { user: string; maySignIn: boolean };

export function isSharedWith(share: Share, { user, maySignIn }: Recipient): boolean {
  return share.with === "everyone" ? maySignIn : share.with.includes(user);
}

/** Those with whom it is shared by name. */
function namedRecipients(share: Share): string[] {
  return share.with === "everyone" ? [] : share.with;
}

/** Its owner, if it has one, and its named recipients. */
export function peopleOf(share: Share): string[] {
  return [share.user ?? [], namedRecipients(share)].flat();
}

/** The registry's shares, by id. The ids of ended ones are kept too, so that an old backup cannot bring one back. */
export class Shares {
  readonly #live: Records<Share>;
  readonly #ended: Records<true>;
  readonly #audit: AuditLog;

  constructor(kv: SyncKvStorage, audit: AuditLog) {
    this.#live = new Records(kv, "share");
    this.#ended = new Records(kv, "ended_share");
    this.#audit = audit;
  }

  /** Those that have not expired. */
  list(isWanted: (share: Share) => boolean): Share[] {
    return [...this.#live.all.values()].filter((share) => !hasExpired(share) && isWanted(share));
  }

  /** False if its maker already has the most shares allowed. Adding the same share again changes nothing. */
  add(by: Actor, share: Share): boolean {
    if (this.#live.all.has(share.id)) return true;
    if (this.list(({ created_by }) => created_by === share.created_by).length >= LIMITS.sharesEach) return false;
    this.#live.put(share.id, share);
    this.#record(by, "share", share);
    return true;
  }

  /** Returns how many there were. */
  end(by: Actor, isUnwanted: (share: Share) => boolean): number {
    const ended = this.list(isUnwanted);
    for (const share of ended) {
      this.#live.delete(share.id);
      this.#ended.put(share.id, true);
      this.#record(by, "unshare", share);
    }
    return ended.length;
  }

  /** Ends what someone has shared or opened, and takes them off what was shared with them. */
  endAllOf(by: Actor, user: string): void {
    const isForThemAlone = (share: Share): boolean => namedRecipients(share).join() === user;
    this.end(by, (share) => share.user === user || share.created_by === user || isForThemAlone(share));
    for (const share of this.list((each) => namedRecipients(each).includes(user))) {
      this.#live.put(share.id, { ...share, with: namedRecipients(share).filter((name) => name !== user) });
      this.#record(by, "unshare", { ...share, with: [user] });
    }
  }

  removeExpired(): void {
    this.#live.deleteWhere(hasExpired);
  }

  /** For a backup, by id. */
  lines(): Keyed<ShareLine>[] {
    return [
      ...[...this.#ended.all.keys()].map((id) => ({ type: "ended_share", id }) as const),
      ...this.list(() => true).map((share) => ({ type: "share", ...share }) as const),
    ].map((line) => ({ key: line.id, line }));
  }

  /** `hasLeft` says whether a person has been offboarded, or their address released, since the share was made. */
  restore(
    by: Actor,
    line: ShareLine,
    hasLeft: (user: string, since: string) => boolean,
  ): "created" | "unchanged" | "erased" | "expired" {
    if (this.#ended.all.has(line.id)) return line.type === "share" ? "erased" : "unchanged";
    if (line.type === "ended_share") {
      this.end(by, ({ id }) => id === line.id);
      this.#ended.put(line.id, true);
      return "created";
    }
    if (this.#live.all.has(line.id)) return "unchanged";
    if (hasExpired(line)) return "expired";
    const { type: _, ...share } = line;
    const isHere = (user: string | null): boolean => user === null || !hasLeft(user, share.created_at);
    const recipients = share.with === "everyone" ? share.with : share.with.filter(isHere);
    if (recipients.length === 0 || ![share.user, share.created_by].every(isHere)) return "erased";
    this.#live.put(share.id, { ...share, with: recipients });
    this.#record(by, "share", { ...share, with: recipients });
    return "created";
  }

  #record(by: Actor, action: "share" | "unshare", share: Share): void {
    const what =
      share.repo === null ? "a conversation" : `${share.user === null ? "everyone's" : "their"} turns in ${share.repo}`;
    this.#audit.append(by, {
      action,
      users: [...new Set(peopleOf(share))].sort(compareText),
      detail: share.with === "everyone" ? `${what}, with everyone` : what,
    });
  }
}
