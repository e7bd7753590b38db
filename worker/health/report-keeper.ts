import { DurableObject } from "cloudflare:workers";
import { RecentRecords } from "./recent-records.ts";
import { REPORT_KINDS, type Report, type ReportItem, type ReportKind } from "./report-kinds.ts";

export type Trouble = { [Kind in ReportKind]: ReportItem<Kind>[] };

export const REGISTRY_NAME = "registry";

/** The part of the registry object that keeps reports of trouble. They are not in the store, since they may be about it. */
export class ReportKeeper extends DurableObject {
  report(report: Report): void {
    const keep = <Kind extends ReportKind>(kind: Kind): void =>
      this.#records(kind).merge(report[kind] ?? {}, REPORT_KINDS[kind].combine);
    for (const kind of Object.keys(REPORT_KINDS) as ReportKind[]) keep(kind);
  }

  trouble(): Trouble {
    const kinds = Object.keys(REPORT_KINDS) as ReportKind[];
    return Object.fromEntries(kinds.map((kind) => [kind, this.#records(kind).newestFirst()])) as Trouble;
  }

  forgetUser(user: string): void {
    for (const kind of ["sender", "rejection"] as const) this.#records(kind).removeWhere((item) => item.user === user);
  }

  #records<Kind extends ReportKind>(name: Kind): RecentRecords<ReportItem<Kind>> {
    return new RecentRecords(this.ctx.storage.kv, { name, ...REPORT_KINDS[name] });
  }
}
