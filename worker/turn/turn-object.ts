import { DurableObject } from "cloudflare:workers";
import { toExchange } from "../core/merge/exchange.ts";
import { isNews, mergeTurns } from "../core/merge/merge.ts";
import { hasText, isPaired, type Turn, withoutActivity } from "../core/merge/turn.ts";
import { HOUR, MINUTE, SECOND } from "../core/text/time.ts";
import { configurationOf, type Env } from "../env.ts";
import { startDeliveries } from "../forward/outbox.ts";
import { logFailure } from "../log.ts";
import { spanOf, type TurnSpan } from "../store/row.ts";
import { backoffMs, withDeadline } from "../timing.ts";
import { addEvent, type Held, isForeign, LONE_STOP_MS, newHeld, QUIET_MS, settlesAt } from "./held.ts";
import { HeldStorage } from "./held-storage.ts";
import { type Refusal, StoreLink } from "./store-link.ts";

export type TurnOutcome = "pending" | "paired" | "duplicate" | "foreign" | Refusal;

/** One stretch of an object's life, from its first event until it deletes its state. */
type Life = { held: Held; link: StoreLink };

/** How long an acknowledgement waits for the store. */
export const STORE_PATIENCE = 2 * SECOND;

/** Holds one turn until the store and the forwarding targets are done with it. */
export class TurnObject extends DurableObject<Env> {
  readonly #storage = new HeldStorage(this.ctx.storage);
  #life = this.#begin(this.#storage.load());
  /** The alarm that this instance has set and that is still to fire, or 0. */
  #alarmAt = 0;

  /** The event comes as JSON, which holds the same values after a restart as before it. */
  async receive(eventJson: string): Promise<TurnOutcome> {
    const event: Turn = JSON.parse(eventJson);
    this.#life ??= this.#begin(newHeld(event, Date.now()));
    const life = this.#life as Life;
    const { held, link } = life;

    // A repeat causes no write, so only a fresh look can tell that the turn has been erased.
    if (link.isRowKnown && !isNews(held.turn, mergeTurns(held.turn, event))) link.doubt();
    // An import may have made the row that this turn is still waiting to write.
    if (event.stop && !hasText(event) && !link.hasRow) link.doubt();
    const isStoreUp = link.isRowKnown || (await this.#syncBriefly(life, event));
    if (life !== this.#life) return this.receive(eventJson);
    if (isForeign(held.turn, event)) return "foreign";

    const before = held.turn;
    addEvent(held, event, Date.now());
    const outcome = !isNews(before, held.turn) ? "duplicate" : isPaired(held.turn) ? "paired" : "pending";
    const isInStep = link.isInStep;
    const isReplayOfSettled = isInStep && outcome === "duplicate" && this.#storage.isEmpty;
    if (!isReplayOfSettled && !(isInStep && link.refusal)) await this.#hold(held, isInStep, isStoreUp);
    if (!isInStep && isStoreUp) await this.#syncBriefly(life);

    const { refusal } = link;
    if (refusal && link.isInStep) await this.#end(life);
    return refusal ?? outcome;
  }

  /** Called once the turn's id is erased. Returns where and when it ran, if any text was held. */
  async forget(): Promise<TurnSpan | null> {
    const life = this.#life;
    if (life) await this.#end(life);
    return life && hasText(life.held.turn) ? spanOf(toExchange(life.held.turn)) : null;
  }

  /** An alarm that keeps throwing is dropped, so every failure is caught and the alarm set again. */
  override async alarm(): Promise<void> {
    const life = this.#life;
    this.#alarmAt = 0;
    if (!life) return this.#storage.clear();
    try {
      life.link.doubt();
      if (await this.#sync(life)) await this.#settle(life);
      else await this.#wakeAt(life, Date.now() + backoffMs(++life.held.store_failures, SECOND));
    } catch (error) {
      logFailure("settling", error);
      await this.#arm(Date.now() + HOUR);
    }
  }

  #begin(held: Held | undefined): Life | undefined {
    if (!held) return undefined;
    const life: Life = { held, link: new StoreLink(this.env, held, () => this.#saveIfHolding(life)) };
    return life;
  }

  async #hold(held: Held, isInStep: boolean, isStoreUp: boolean): Promise<void> {
    // A write that is still to come is guarded by the alarm, in case this object dies during it.
    const checkIn = isInStep ? Number.POSITIVE_INFINITY : held.last_event_at + (isStoreUp ? QUIET_MS : SECOND);
    const due = Math.min(settlesAt(held, this.#ttlMs), checkIn);
    // Setting an alarm is a billed write. A little slack lets one serve a burst of events.
    const latest = Math.round(due + Math.min((due - held.last_event_at) / 30, MINUTE));
    const isArmed = this.#alarmAt >= due && this.#alarmAt <= latest;
    // The row is about to take this event, as with a stop just after its response. If that fails, it is saved then.
    if (isArmed && isStoreUp && !isInStep) return;
    this.#storage.save(held);
    if (!isArmed) await this.#arm(latest);
  }

  /** Returns whether the store is in step. */
  async #sync(life: Life, arriving?: Turn): Promise<boolean> {
    try {
      await life.link.sync(arriving);
      return true;
    } catch (error) {
      logFailure("storing a turn", error);
      return false;
    }
  }

  /** If the store fails or is slow, the alarm takes over. */
  async #syncBriefly(life: Life, arriving?: Turn): Promise<boolean> {
    const isInStep = await withDeadline(this.#sync(life, arriving), STORE_PATIENCE).catch(() => false);
    if (!isInStep) await this.#wakeAt(life, Date.now() + SECOND);
    return isInStep;
  }

  async #settle(life: Life): Promise<void> {
    const wakeAt = life === this.#life ? this.#nextWake(life, Date.now()) : null;
    life.held.store_failures = 0;
    await (wakeAt === null ? this.#end(life) : this.#wakeAt(life, wakeAt));
  }

  /** Does what is due, and returns when more will be, or null when nothing is left to hold. */
  #nextWake(life: Life, now: number): number | null {
    const { held, link } = life;
    // An event, or the moment of settling itself, may have come since the store was in step.
    if (!link.isInStep) return now;
    if (link.refusal) return null;
    const settledAt = settlesAt(held, this.#ttlMs);
    if (now < settledAt) return settledAt;
    if (hasText(held.turn)) return startDeliveries(this.env, held, () => this.#wakeAt(life, Date.now()));
    held.turn = withoutActivity(held.turn);
    const keptUntil = held.last_event_at + (held.turn.stop ? LONE_STOP_MS : 0);
    return now < keptUntil ? keptUntil : null;
  }

  async #wakeAt(life: Life, time: number): Promise<void> {
    if (this.#saveIfHolding(life)) await this.#arm(time);
  }

  #arm(time: number): Promise<void> {
    this.#alarmAt = time;
    return this.ctx.storage.setAlarm(time);
  }

  /** State is never written without an alarm that will delete it, nor after the life it belongs to has ended. */
  #saveIfHolding(life: Life): boolean {
    const isHolding = life === this.#life && !this.#storage.isEmpty;
    if (isHolding) this.#storage.save(life.held);
    return isHolding;
  }

  async #end(life: Life): Promise<void> {
    if (life !== this.#life) return;
    this.#life = undefined;
    this.#alarmAt = 0;
    await this.#storage.clear();
  }

  get #ttlMs(): number {
    return configurationOf(this.env).settings.TURNLOG_TTL_SECONDS * SECOND;
  }
}
