import { DurableObject } from "cloudflare:workers";
import { SECOND } from "../../schema/time.ts";
import { turnsOf } from "../core/life/held.ts";
import { retryChanges } from "../core/life/outbox.ts";
import type { Arrival, Effect, Input, State, TurnOutcome } from "../core/life/phases.ts";
import { restore, step } from "../core/life/step.ts";
import { idOfTurn, userOf } from "../core/merge/turn.ts";
import { retentionCutoff } from "../core/retention.ts";
import { activeTargets, deliver } from "../forward/deliver.ts";
import { type HealthEnv, reportForwarding, reportRejection, reportWaiting } from "../health/reports.ts";
import { StoppedEndpoints } from "../health/stopped-endpoints.ts";
import { configurationOf } from "../settings.ts";
import { openStore, type StoreEnv } from "../store/open.ts";
import type { Store } from "../store/store.ts";
import { keepAlarm } from "./keep-alarm.ts";
import { SavedTurn } from "./saved-turn.ts";
import { askedWaitMs, STORE_WAIT_MS } from "./store-wait.ts";

const FOREIGN_DETAIL = "Events were taken, and dropped once the store showed the turn to be another user's.";

/** Holds one turn. It decides nothing itself: it carries out the effects of `step`, and feeds their results back. */
export class TurnObject extends DurableObject<StoreEnv & HealthEnv> {
  #state: State | undefined;
  #serial = 0;
  readonly #saved = new SavedTurn(this.ctx.storage);
  readonly #callers = new Map<number, (outcome: TurnOutcome) => void>();

  /** Release 0.2.0 has only this method, and both releases run for some minutes after a deploy. */
  async receive(eventJson: string): Promise<TurnOutcome> {
    return (await this.receiveAll([eventJson]))[0] as TurnOutcome;
  }

  /** Each event comes as JSON, which holds the same values after a restart as before it. */
  async receiveAll(eventsJson: string[]): Promise<TurnOutcome[]> {
    const arrivals = eventsJson.map((json): Arrival => ({ ticket: ++this.#serial, event: JSON.parse(json) }));
    const outcomes = arrivals.map(
      ({ ticket }) => new Promise<TurnOutcome>((resolve) => this.#callers.set(ticket, resolve)),
    );
    const { promise: failure, reject } = Promise.withResolvers<never>();
    // Events that come together are answered together, so one ticket stands for them all.
    const ticket = this.#serial;
    const timer = setTimeout(() => this.#handle({ type: "timed_out", ticket }).catch(reject), STORE_WAIT_MS);
    this.#handle({ type: "events", arrivals }).catch(reject);
    try {
      return await Promise.race([Promise.all(outcomes), failure]);
    } finally {
      clearTimeout(timer);
      for (const arrival of arrivals) this.#callers.delete(arrival.ticket);
    }
  }

  /** The turn that is held, as JSON. Null also if it is stored and only cached here, since the store may have erased it. */
  async peek(): Promise<string | null> {
    const state = this.#state ?? (await this.#load());
    return state.phase === "empty" || (state.phase === "waiting" && !state.disk)
      ? null
      : JSON.stringify(state.held.turn);
  }

  /** Drops a turn whose id is being erased. With `only`, it stays unless it is that user's. */
  async forget(only?: string): Promise<void> {
    const state = this.#state ?? (await this.#load());
    const isAnothers =
      state.phase !== "empty" && turnsOf(state.held).some((turn) => userOf(turn) !== (only ?? userOf(turn)));
    if (!isAnothers) await this.#handle({ type: "erased" });
  }

  override alarm(): Promise<void> {
    return keepAlarm(this.ctx, "settling", async () => {
      try {
        await this.#handle({ type: "alarm" });
      } catch (error) {
        this.#state = undefined;
        throw error;
      }
    });
  }

  /** Read at first use. In the constructor a spent quota would fail the alarm before it could be set again. */
  async #load(): Promise<State> {
    const saved = this.#saved.load();
    // The platform lets nothing else in while storage is awaited.
    const alarmAt = saved ? await this.ctx.storage.getAlarm() : null;
    this.#state ??= restore(saved, alarmAt);
    return this.#state;
  }

  /** Resolves when the requests to the store that follow from this input have ended. It waits for no delivery. */
  async #handle(input: Input): Promise<void> {
    if (!this.#state) await this.#load();
    const before = this.#state as State;
    const { settings } = configurationOf(this.env);
    const now = Date.now();
    const { state, effects } = step(before, input, {
      now,
      random: Math.random(),
      serial: ++this.#serial,
      ttlMs: settings.TURNLOG_TTL_SECONDS * SECOND,
      cutoff: retentionCutoff(settings, now),
      targets: activeTargets(settings),
    });
    this.#reportRetries(before, state);
    this.#state = state;
    await Promise.all(effects.map((effect) => this.#run(effect)));
  }

  #reportRetries(before: State, next: State): void {
    if (before.phase === "empty") return;
    const { outbox, turn } = before.held;
    for (const change of retryChanges(outbox, next.phase === "empty" ? null : next.held.outbox)) {
      this.ctx.waitUntil(reportWaiting(this.env, idOfTurn(turn), change));
    }
  }

  /** The platform holds back every request and reply until the storage's earlier writes are durable. */
  #run(effect: Effect): unknown {
    const { storage } = this.ctx;
    switch (effect.type) {
      case "save":
        return this.#saved.save(effect.held);
      case "arm":
        return storage.setAlarm(effect.at);
      case "clear":
        return this.#saved.clear();
      case "answer":
        return this.#callers.get(effect.ticket)?.(effect.outcome);
      case "look_up": {
        const { call, id, subjects, twinConversation } = effect;
        return this.#askStore(call, async (store) => ({
          type: "looked_up",
          call,
          lookup: await store.lookUp(id, subjects, twinConversation),
        }));
      }
      case "check_twins": {
        const { call, id, twinConversation } = effect;
        return this.#askStore(call, async (store) => ({
          type: "twins_checked",
          call,
          mayHaveTwin: await store.mayHaveTwin(id, twinConversation),
        }));
      }
      case "put": {
        const { call, turn, subjects, placed } = effect;
        return this.#askStore(call, async (store) => ({
          type: "put",
          call,
          result: await store.putTurn(turn, subjects, placed),
        }));
      }
      case "forward": {
        const { delivery } = effect;
        const delivered = deliver(configurationOf(this.env), delivery, new StoppedEndpoints(this.env));
        return this.ctx.waitUntil(delivered.then((result) => this.#handle({ type: "delivered", delivery, result })));
      }
      case "report_delivery":
        return this.ctx.waitUntil(reportForwarding(this.env, effect.report));
      case "report_foreign": {
        const { agent, user } = effect;
        return this.ctx.waitUntil(
          reportRejection(this.env, { code: "foreign_turn", detail: FOREIGN_DETAIL, agent, user }),
        );
      }
    }
  }

  async #askStore(call: number, ask: (store: Store) => Promise<Input>): Promise<void> {
    const input = await openStore(this.env)
      .then(ask)
      .catch((error): Input => ({ type: "store_failed", call, retryAfterMs: askedWaitMs("storing a turn", error) }));
    await this.#handle(input);
  }
}
