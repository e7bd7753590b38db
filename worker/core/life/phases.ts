// A turn's life, from its first event until its object holds nothing. `step` takes a state and an input, and gives the
// next state and a list of effects. The object only carries the effects out, and feeds their results back as inputs.
//
//   empty ──> opening ──> storing ──> waiting ──> (alarm: opening) ──> forwarding ──> empty
//                └───────────┴──> asleep ──> (alarm or event: opening)
//
// Three rules hold throughout:
// - An event is answered only once it is durable, in the store or in the object.
// - Whatever is saved in the object has an alarm, which will in the end delete it.
// - The store is asked afresh before every delivery, so that nothing is forwarded after its erasure.
//
// Each request, save and alarm is billed. So a stored turn keeps its alarm only if that has work to do, and a saved copy says
// what the store had of it, which spares asking again after an eviction.
import type { Erasures } from "../erasures.ts";
import type { Turn } from "../merge/turn.ts";
import type { Held } from "./held.ts";
import type { ActiveTarget, Delivery, DeliveryReport, DeliveryResult } from "./outbox.ts";

export type Refusal = "erased" | "expired";
export type TurnOutcome = "pending" | "paired" | "duplicate" | "foreign" | Refusal;

/**
 * What the store has of a turn, and what it has erased of the turn's subjects. `mayHaveTwin` asks for the turn to be written
 * again though it is stored, which joins it with a twin that a failure or a race has left apart.
 */
export type Lookup = {
  stored: Turn | null;
  erasures: Erasures;
  mayHaveTwin?: boolean;
  placed?: KnownPlace | undefined;
};

/** Where the last write went. The next can skip the directory if it has no other subjects, and starts within these times. */
export type KnownPlace = { volume: number; subjects: string[]; from: number; through: number };

/** `stored` is the turn as the store now has it, which can be more than was sent. A `duplicate` has gone into its twin. */
export type PutResult =
  { refusal: null; stored: Turn; placed?: KnownPlace | undefined } | { refusal: Refusal | "duplicate" | "foreign" };

/** `ticket` tells the object which of its callers an answer is for. */
export type Arrival = { ticket: number; event: Turn };
export type Answer = { ticket: number; outcome: TurnOutcome };

/** How much of a saved copy the store was known to have. With `none`, the turn has never been written from this object. */
export type InStore = { part: "all" } | { part: "none"; erasures: Erasures };

/** This is stored: add to it, but never change or remove a field. */
export type Saved = Held & { in_store?: InStore | undefined };

/** What the object's own storage has: nothing, or a copy of the turn and an alarm, unless that is firing. */
export type Disk = null | { alarmAt: number | null; inStore: InStore | undefined };

export type Holding = { held: Held; disk: Disk };

/** `call` numbers the request to the store that is under way. The answer to any other is stale. */
export type State =
  /** Nothing is held. */
  | { phase: "empty" }
  /** The turn is saved, and what the store has of it is unknown: after a restart, or when the store has failed. */
  | ({ phase: "asleep" } & Holding)
  /** The store is being asked for the turn. Events queue until it answers. */
  | ({ phase: "opening"; call: number; arrivals: Arrival[] } & Holding)
  /** The store is being given the turn. `answers` wait for that, and new events queue. */
  | ({ phase: "storing"; call: number; arrivals: Arrival[]; answers: Answer[]; erasures: Erasures } & Holding)
  /** The store has all that it should have by now, and the turn waits for more events, if need be only in memory. */
  | ({ phase: "waiting"; lookup: Lookup } & Holding)
  /** The turn has settled, and some target has not taken it yet. */
  | ({ phase: "forwarding" } & Holding);

export type Input =
  | { type: "events"; arrivals: Arrival[] }
  /** An event has waited for the store as long as it may. */
  | { type: "timed_out"; ticket: number }
  | { type: "alarm" }
  | { type: "looked_up"; call: number; lookup: Lookup }
  | { type: "twins_checked"; call: number; mayHaveTwin: boolean }
  | { type: "put"; call: number; result: PutResult }
  | { type: "store_failed"; call: number; retryAfterMs: number | null }
  | { type: "delivered"; delivery: Pick<Delivery, "target" | "digest">; result: DeliveryResult }
  /** An operator has erased the turn by its id. */
  | { type: "erased" };

/** They are carried out in order. */
export type Effect =
  | { type: "save"; held: Saved }
  | { type: "arm"; at: number }
  | { type: "clear" }
  | { type: "look_up"; call: number; id: string; subjects: string[]; twinConversation: string | null }
  | { type: "check_twins"; call: number; id: string; twinConversation: string }
  | { type: "put"; call: number; turn: Turn; subjects: string[]; placed: KnownPlace | undefined }
  | { type: "forward"; delivery: Delivery }
  | ({ type: "answer" } & Answer)
  | { type: "report_delivery"; report: DeliveryReport }
  | { type: "report_foreign"; agent: string; user: string | null };

export type Context = {
  now: number;
  /** From 0 to 1, for jitter. */
  random: number;
  /** A number that no earlier step was given, for a request to the store. */
  serial: number;
  ttlMs: number;
  /** What started before this is not kept. */
  cutoff: number;
  targets: readonly ActiveTarget[];
};

export type Step = { state: State; effects: Effect[] };
