import { DurableObject } from "cloudflare:workers";
import { isNameOf } from "../../schema/address.ts";
import { isoTime } from "../../schema/time.ts";
import { locationOf, type SettingsEnv } from "../settings.ts";
import { combineLaptops, type Lockout } from "./laptops.ts";
import { RecentRecords } from "./recent-records.ts";
import { LISTED_KINDS, type ListedKind, type Report, type ReportItem } from "./report-kinds.ts";
import { countWaiting, keepWaiting } from "./waiting-forwards.ts";

type Lists = { [Kind in ListedKind]: ReportItem<Kind>[] };
export type StoredReports = Lists & { acknowledgedUntil: string | null };

/**
 * The registry's stub. It is generic because this folder lies below auth/, and knows only the `ReportKeeper` part of
 * it.
 */
export function registryIn<Stub>(
  env: SettingsEnv & { REGISTRY: { getByName(name: string, options: ReturnType<typeof locationOf>): Stub } },
): Stub {
  return env.REGISTRY.getByName("registry", locationOf(env));
}

const ACKNOWLEDGED_KEY = "acknowledged_until";
const STOPPED_PREFIX = "stopped_endpoint:";
const KINDS = Object.keys(LISTED_KINDS) as ListedKind[];
const NAMING_KINDS = ["sender", "rejection"] as const;

/** The part of the registry object that keeps reports of trouble. They are not in the store, since they may be about it. */
export class ReportKeeper extends DurableObject {
  report(report: Report): void {
    const keep = <Kind extends ListedKind>(kind: Kind, items: Report[Kind]): void =>
      this.#records(kind).merge(items ?? {}, LISTED_KINDS[kind].combine);
    for (const kind of KINDS) if (kind !== "rejection") keep(kind, report[kind]);
    const rejections = Object.entries(report.rejection ?? {}).map(([key, one]) => [key, this.#withLaptop(one)]);
    keep("rejection", Object.fromEntries(rejections));
    for (const lockout of Object.values(report.lockout ?? {})) this.#lockOut(lockout);
    keepWaiting(this.ctx.storage.kv, report.waiting_forward ?? {});
  }

  trouble(): StoredReports {
    const lists = Object.fromEntries(KINDS.map((kind) => [kind, this.#records(kind).newestFirst()])) as Lists;
    return { ...lists, acknowledgedUntil: this.ctx.storage.kv.get<string>(ACKNOWLEDGED_KEY) ?? null };
  }

  waitingForwards(): Record<string, number> {
    return countWaiting(this.ctx.storage.kv, Date.now());
  }

  /** It never moves back, so an old tab cannot undo a later acknowledgement. */
  acknowledge(until: string): void {
    const { kv } = this.ctx.storage;
    if (until > (kv.get<string>(ACKNOWLEDGED_KEY) ?? "")) kv.put(ACKNOWLEDGED_KEY, until);
  }

  /** `endpoint` is the digest of a URL. */
  endpointStoppedAt(endpoint: string): string | null {
    return this.ctx.storage.kv.get<string>(STOPPED_PREFIX + endpoint) ?? null;
  }

  stopEndpoint(endpoint: string): void {
    if (!this.endpointStoppedAt(endpoint)) this.ctx.storage.kv.put(STOPPED_PREFIX + endpoint, isoTime(Date.now()));
  }

  resumeEndpoint(endpoint: string): void {
    this.ctx.storage.kv.delete(STOPPED_PREFIX + endpoint);
  }

  retireLaptop(id: string): void {
    this.#records("sender").update(id, (laptop) => ({ ...laptop, retired_at: isoTime(Date.now()) }));
  }

  protected forgetReportsOf(user: string): void {
    for (const kind of NAMING_KINDS) this.#records(kind).removeWhere((item) => isNameOf(item.user, user));
  }

  protected renameTokensInReports(rename: (name: string) => string): void {
    for (const kind of NAMING_KINDS) {
      this.#records(kind).updateAll((item) => {
        const token_name = item.token_name && rename(item.token_name);
        return token_name === item.token_name ? item : Object.assign({}, item, { token_name });
      });
    }
  }

  #lockOut({ id, proof, backlog, ...locked_out }: Lockout): void {
    this.#records("sender").update(id, (laptop) =>
      laptop.proof === proof ? combineLaptops(laptop, { ...laptop, backlog, locked_out }) : laptop,
    );
  }

  /** Adds the user and the laptop to a refusal of an unknown token, if that laptop once got in with the token. */
  #withLaptop({ claim, ...rejection }: ReportItem<"rejection">): ReportItem<"rejection"> {
    const laptop = claim && this.#records("sender").get(claim.id);
    if (!laptop || ![laptop.proof, laptop.earlier_proof].includes(claim.proof)) return rejection;
    return { ...rejection, sender_id: laptop.id, user: laptop.user, token_name: laptop.token_name };
  }

  #records<Kind extends ListedKind>(name: Kind): RecentRecords<ReportItem<Kind>> {
    return new RecentRecords(this.ctx.storage.kv, { name, ...LISTED_KINDS[name] });
  }
}
