// What Workers tell the registry, and how two reports of the same thing combine.
import type { Forwarding, Rejection, Sender, Tally, UnreadableTranscript } from "../../schema/api/status.ts";

/** When the event behind a report was captured. It tells whether an erasure of its user covers it, and is not kept. */
export type Dated = { captured_at?: number };

type Items = {
  rejection: Rejection & Dated;
  sender: Sender & Dated;
  ignored_event: Tally;
  extra_field: Tally;
  unreadable_transcript: UnreadableTranscript;
  forwarding: Omit<Forwarding, "configured">;
};

export type ReportKind = keyof Items;
export type ReportItem<Kind extends ReportKind> = Items[Kind];
export type Report = { [Kind in ReportKind]?: Record<string, Items[Kind]> };

type Handling<Item> = { capacity: number; timeOf: (item: Item) => string; combine: (kept: Item, added: Item) => Item };

function tallies<Item extends Omit<Tally, "name">>(): Handling<Item> {
  return {
    capacity: 100,
    timeOf: (tally) => tally.last_at,
    combine: (kept, added) => ({ ...added, first_at: kept.first_at, count: kept.count + added.count }),
  };
}

export const REPORT_KINDS: { [Kind in ReportKind]: Handling<Items[Kind]> } = {
  rejection: {
    capacity: 200,
    timeOf: (rejection) => rejection.at,
    combine: (kept, added) => ({ ...added, count: kept.count + added.count }),
  },
  sender: {
    capacity: 2000,
    timeOf: (sender) => sender.last_event_at,
    combine: (kept, added) =>
      added.last_event_at < kept.last_event_at ? kept : { ...added, user: added.user ?? kept.user },
  },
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
      last_error: added.last_error ?? kept.last_error,
      last_error_at: added.last_error_at ?? kept.last_error_at,
      last_success_at: added.last_success_at ?? kept.last_success_at,
    }),
  },
};
