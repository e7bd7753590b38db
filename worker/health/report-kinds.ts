// What Workers tell the registry, and how two reports of the same thing combine.
import type { Forwarding, Rejection, Tally, UnreadableTranscript } from "../../schema/api/status.ts";
import { type Claim, combineLaptops, type LaptopRecord, type Lockout, lastHeardAt } from "./laptops.ts";

/**
 * When the event behind a report was captured. It is not stored, and only tells `withoutErasedUsers` whether an erasure
 * covers the report. `after_leaving` is for an offboarded user, whom any erasure covers, whatever its time.
 */
export type WithCaptureTime = { captured_at?: number | "after_leaving" };

type Items = {
  rejection: Omit<Rejection, "state"> & { is_stray?: true; claim?: Claim } & WithCaptureTime;
  sender: LaptopRecord & WithCaptureTime;
  ignored_event: Tally;
  extra_field: Tally;
  unreadable_transcript: UnreadableTranscript;
  forwarding: Omit<Forwarding, "configured" | "waiting" | "stopped_at" | "settings_flaw">;
  lockout: Lockout;
  /** `until` is null once the exchange waits no more. */
  waiting_forward: { target: string; until: number | null };
};

export type ReportKind = keyof Items;
/** The kinds that the registry keeps as a list of the latest. */
export type ListedKind = Exclude<ReportKind, "lockout" | "waiting_forward">;
export type ReportItem<Kind extends ReportKind> = Items[Kind];
export type Report = { [Kind in ReportKind]?: Record<string, Items[Kind]> };

type Buffered<Item> = { capacity: number; combine: (kept: Item, added: Item) => Item };
type Listed<Item> = Buffered<Item> & { timeOf: (item: Item) => string };

function tallies<Item extends Omit<Tally, "name">>(): Listed<Item> {
  return {
    capacity: 100,
    timeOf: (tally) => tally.last_at,
    combine: (kept, added) => ({ ...added, first_at: kept.first_at, count: kept.count + added.count }),
  };
}

export const LISTED_KINDS: { [Kind in ListedKind]: Listed<Items[Kind]> } = {
  rejection: {
    capacity: 200,
    timeOf: (rejection) => rejection.at,
    combine: (kept, added) => ({ ...added, count: kept.count + added.count }),
  },
  sender: { capacity: 2000, timeOf: lastHeardAt, combine: combineLaptops },
  ignored_event: tallies(),
  extra_field: tallies(),
  unreadable_transcript: tallies(),
  forwarding: {
    capacity: 10,
    timeOf: (target) => target.last_error_at ?? "",
    combine: (kept, added) => ({
      target: kept.target,
      failed_attempts: kept.failed_attempts + added.failed_attempts,
      abandoned: kept.abandoned + added.abandoned,
      last_abandoned_at: added.last_abandoned_at ?? kept.last_abandoned_at ?? null,
      last_error: added.last_error ?? kept.last_error,
      last_error_at: added.last_error_at ?? kept.last_error_at,
      last_success_at: added.last_success_at ?? kept.last_success_at,
    }),
  },
};

export const REPORT_KINDS: { [Kind in ReportKind]: Buffered<Items[Kind]> } = {
  ...LISTED_KINDS,
  lockout: { capacity: 200, combine: (_, added) => added },
  waiting_forward: { capacity: 5000, combine: (_, added) => added },
};
