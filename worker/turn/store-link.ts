import { hasText, isPaired, type Turn } from "../core/merge/turn.ts";
import { retentionCutoff } from "../core/retention.ts";
import { exchangeIdOf } from "../core/text/digest.ts";
import { SECOND } from "../core/text/time.ts";
import { configurationOf, type Env } from "../env.ts";
import { digestOfComplete } from "../forward/outbox.ts";
import { reportRejection } from "../health/reports.ts";
import { type Erasures, FOREVER, isErased, recordErasures, turnSubjects } from "../store/erasures.ts";
import { eraseExchange } from "../store/removal.ts";
import { type RowState, revisionOf } from "../store/row.ts";
import { lookUpTurn, writeTurn } from "../store/turns.ts";
import { withDeadline } from "../timing.ts";
import { addStored, type Held, settlesAt } from "./held.ts";

export type Refusal = "erased" | "expired";

const QUERY_DEADLINE = 20 * SECOND;
const MOST_CONFLICTS = 5;

/** Brings a held turn and its row into agreement. What it knows of the row is in memory only, and can be asked again. */
export class StoreLink {
  readonly id: string;
  readonly #env: Env;
  readonly #held: Held;
  readonly #onMerged: () => void;
  /** Null when there is no row, and undefined when that is not known. */
  #row: RowState | null | undefined;
  #erasures: Erasures = {};
  /** Whether the row names an erased user or conversation. */
  #isRowImplicated = false;
  #running: Promise<void> | null = null;

  constructor(env: Env, held: Held, onMerged: () => void) {
    this.id = exchangeIdOf(held.turn.agent, held.turn.generation_id);
    this.#env = env;
    this.#held = held;
    this.#onMerged = onMerged;
  }

  get isRowKnown(): boolean {
    return this.#row !== undefined;
  }

  get hasRow(): boolean {
    return Boolean(this.#row);
  }

  /** Whether the row has all that it should have by now. A lone half waits until it settles. */
  get isInStep(): boolean {
    if (this.#row === undefined) return false;
    if (this.refusal) return this.refusal === "expired" || this.#erasures[this.id] === FOREVER;
    const { turn } = this.#held;
    if (this.#row) return this.#row.revision === revisionOf(turn);
    const ttlMs = configurationOf(this.#env).settings.TURNLOG_TTL_SECONDS * SECOND;
    return !isPaired(turn) && !(hasText(turn) && Date.now() >= settlesAt(this.#held, ttlMs));
  }

  get refusal(): Refusal | null {
    const { turn, subjects } = this.#held;
    if (isErased(this.#erasures, subjects, turn.started_at)) return "erased";
    const cutoff = retentionCutoff(configurationOf(this.#env).settings, Date.now());
    return turn.started_at !== null && turn.started_at < cutoff ? "expired" : null;
  }

  /** Makes the next `sync` read the row and the erasures again. */
  doubt(): void {
    this.#row = undefined;
  }

  /** One runs at a time, and goes on until it is in step, so it covers events that arrive meanwhile. */
  sync(arriving?: Turn): Promise<void> {
    if (!this.#running && !this.isInStep) this.#running = this.#run(arriving);
    return this.#running ?? Promise.resolve();
  }

  async #run(arriving: Turn | undefined): Promise<void> {
    try {
      let conflicts = 0;
      do {
        if (this.#row === undefined) await this.#lookUp(arriving);
        else if (this.refusal) await this.#refuseForGood();
        else if (!(await this.#write(this.#row)) && ++conflicts > MOST_CONFLICTS)
          throw new Error("The row keeps changing");
      } while (!this.isInStep);
    } finally {
      this.#running = null;
    }
  }

  async #lookUp(arriving: Turn | undefined): Promise<void> {
    const held = this.#held;
    const subjects = [...new Set([...held.subjects, ...(arriving ? turnSubjects(arriving) : [])])];
    const { stored, erasures } = await withDeadline(lookUpTurn(this.#env.DB, this.id, subjects), QUERY_DEADLINE);
    if (!held.is_opened && stored) held.outbox.found_complete = digestOfComplete(stored.turn);
    const intruder = addStored(held, stored?.turn ?? null);
    this.#row = stored?.row ?? null;
    this.#erasures = erasures;
    this.#isRowImplicated = stored !== null && turnSubjects(stored.turn).some((subject) => subject in erasures);
    this.#onMerged();
    if (intruder === null) return;
    const detail =
      "Events were taken while the store was down, and dropped once it showed the turn to be another user's.";
    await reportRejection(this.#env, { code: "foreign_turn", detail, agent: held.turn.agent, user: intruder });
  }

  async #write(over: RowState | null): Promise<boolean> {
    const { turn, subjects } = this.#held;
    // Whether a write that fails took effect is unknown, so the row is unknown until it answers.
    this.#row = undefined;
    this.#row = (await withDeadline(writeTurn(this.#env.DB, { turn, over, subjects }), QUERY_DEADLINE)) ?? undefined;
    return this.#row !== undefined;
  }

  /**
   * A replay without its capture time would look like a new turn, so the id itself is erased. A row goes only if it
   * names the erased itself: an event's claim alone must not delete an exchange.
   */
  async #refuseForGood(): Promise<void> {
    const { DB } = this.#env;
    const work: Promise<unknown> = this.#isRowImplicated
      ? eraseExchange(DB, this.id)
      : recordErasures(DB, [this.id]).run();
    await withDeadline(work, QUERY_DEADLINE);
    this.#erasures[this.id] = FOREVER;
  }
}
