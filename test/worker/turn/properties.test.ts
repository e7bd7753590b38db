// The turn's step under every kind of interleaving. `World` plays the platform, the store and the target around it.
import * as fc from "fast-check";
import { expect, it } from "vitest";
import { normalize, recognize } from "../../../schema/normalize.ts";
import { FOREVER, isErased, subjectOf, turnSubjects } from "../../../worker/core/erasures.ts";
import { digestOfComplete } from "../../../worker/core/life/outbox.ts";
import { restore, step } from "../../../worker/core/life/step.ts";
import { turnOfEvent } from "../../../worker/core/merge/event-turn.ts";
import { isNews, mergeTurns } from "../../../worker/core/merge/merge.ts";
import { emptyTurn, hasText, idOfTurn, isPaired } from "../../../worker/core/merge/turn.ts";
import { runs } from "../../support/runs.ts";
import { turn } from "../../support/turn.ts";

const START = Date.parse("2026-01-01");
const t = turn({ generation_id: "g", conversation_id: "c" });
const EMPTY = emptyTurn("cursor", "g");
const EVENTS = [t.prompt(), t.response(), t.response("More."), t.stop(), t.edit("/a.ts")].map((payload, index) => {
  const event = turnOfEvent(normalize(recognize(payload)), {
    at: START + index,
    tokenUser: null,
    headerUser: null,
    warnings: [],
  });
  return mergeTurns(EMPTY, event);
});
/** Outside a conversation a turn can have no twin. */
const LONE_EVENTS = EVENTS.map((event) => ({ ...event, facts: { ...event.facts, conversation_id: null } }));
const WEBHOOK = { name: "webhook", takesUpdates: true };
const mergeAll = (turns) => turns.filter(Boolean).reduce(mergeTurns, EMPTY);

class World {
  now = START + 1000;
  serial = 0;
  state = restore(undefined, null);
  /** The object's storage. */
  saved = null;
  alarm = null;
  /** The store. */
  row = null;
  erasures = {};
  /** Requests that the store has not run yet, its answers that have not arrived, and deliveries under way. */
  requests = [];
  replies = [];
  deliveries = [];
  callers = new Map();
  acknowledged = [];
  taken = [];
  phases = new Set();

  constructor(ttlMs, targets, events) {
    Object.assign(this, { ttlMs, targets, events });
  }

  get isErased() {
    return Object.keys(this.erasures).length > 0;
  }

  /** `cause` says whether this input belongs to an alarm's handler, and whether it was asked for after an erasure. */
  handle(input, cause = {}) {
    const context = { now: this.now, random: 0.5, serial: ++this.serial, ttlMs: this.ttlMs, cutoff: 0 };
    const { state, effects } = step(this.state, input, {
      ...context,
      targets: this.targets,
    });
    this.state = state;
    this.phases.add(state.phase);
    for (const effect of effects) {
      if (effect.type === "save") this.saved = JSON.stringify(effect.held);
      if (effect.type === "arm") this.alarm = { at: effect.at };
      if (effect.type === "clear") [this.saved, this.alarm] = [null, null];
      if (["look_up", "check_twins", "put"].includes(effect.type))
        this.requests.push({ ...effect, alarm: cause.alarm });
      if (effect.type === "answer") this.answer(effect);
      if (effect.type === "forward") {
        expect(cause.isFresh, "a delivery follows an answer of the store, given before any erasure").toBe(true);
        this.deliveries.push(effect.delivery);
      }
    }
    // The platform keeps an alarm until its handler has returned.
    const isRunning = [...this.requests, ...this.replies].some(({ alarm }) => alarm === this.alarm);
    if (this.alarm?.hasFired && !isRunning) this.alarm = null;
    this.check();
  }

  answer({ ticket, outcome }) {
    expect(this.callers.has(ticket), "an event is answered once").toBe(true);
    if (outcome === "erased") expect(this.isErased).toBe(true);
    else this.acknowledged.push(this.callers.get(ticket));
    this.callers.delete(ticket);
  }

  check() {
    if (this.saved) expect(this.alarm, "what is saved has an alarm").not.toBeNull();
    const durable = mergeAll([this.row, this.saved && JSON.parse(this.saved).turn]);
    const owed = this.acknowledged;
    const { in_store, turn: savedTurn } = JSON.parse(this.saved) ?? {};
    if (in_store?.part === "all" && !this.isErased)
      expect(isNews(this.row, mergeAll([this.row, savedTurn])), "a copy that claims to be stored is").toBe(false);
    if (in_store?.part === "none") expect(isPaired(mergeAll(owed)), "no copy denies an acknowledged write").toBe(false);
    const isStopExpired = owed.every((event) => event.stop) && this.now > START + 7 * 86_400_000;
    if (isStopExpired) this.acknowledged = [];
    else if (!this.isErased)
      expect(isNews(durable, mergeAll([durable, ...owed])), "what is acknowledged is durable").toBe(false);
  }

  event(index) {
    // Some come in a batch.
    const indexes = index < 7 ? [index] : [index, index + 1, index + 3];
    const arrivals = indexes.map((one) => ({ ticket: ++this.serial, event: this.events[one % EVENTS.length] }));
    for (const { ticket, event } of arrivals) this.callers.set(ticket, event);
    this.handle({ type: "events", arrivals });
  }

  timeOut(index) {
    const ticket = [...this.callers.keys()][index % this.callers.size];
    if (ticket === undefined) return;
    this.handle({ type: "timed_out", ticket });
    expect(this.callers.has(ticket), "an event does not wait past its time").toBe(false);
  }

  run(index) {
    const [request] = this.requests.splice(index % this.requests.length, 1);
    if (!request) return;
    const { type, call, alarm } = request;
    const reply = (input) =>
      this.replies.push({ input: { ...input, call }, alarm, isFresh: !this.isErased, isOrphan: request.isOrphan });
    if (type === "look_up") {
      const erasures = Object.fromEntries(
        Object.entries(this.erasures).filter(([subject]) => request.subjects.includes(subject)),
      );
      return reply({ type: "looked_up", lookup: { stored: this.row, erasures } });
    }
    if (type === "check_twins") return reply({ type: "twins_checked", mayHaveTwin: index % 2 === 0 });
    const merged = mergeAll([this.row, request.turn]);
    if (isErased(this.erasures, [...request.subjects, ...turnSubjects(merged)], merged.started_at)) {
      this.erasures[idOfTurn(EMPTY)] = FOREVER;
      return reply({ type: "put", result: { refusal: "erased" } });
    }
    expect(hasText(merged), "only a turn with text is stored").toBe(true);
    this.row = merged;
    reply({ type: "put", result: { refusal: null, stored: merged, placed: { volume: 1 } } });
  }

  reply(index) {
    const [reply] = this.replies.splice(index % this.replies.length, 1);
    if (reply && !reply.isOrphan) this.handle(reply.input, reply);
  }

  /** A request fails before it is run, or its answer is lost. */
  fail(index) {
    const [lost] = (index % 2 === 0 ? this.requests : this.replies).splice(0, 1);
    if (lost && !lost.isOrphan)
      this.handle({ type: "store_failed", call: lost.call ?? lost.input.call, retryAfterMs: null }, lost);
  }

  fire() {
    if (!this.alarm || this.alarm.hasFired) return;
    this.now = Math.max(this.now, this.alarm.at);
    this.alarm.hasFired = true;
    this.handle({ type: "alarm" }, { alarm: this.alarm });
  }

  deliver(index) {
    const delivery = this.deliveries.shift();
    if (!delivery) return;
    const result = index % 2 === 0 ? { error: null } : { error: "HTTP 503", isPermanent: false, retryAfterMs: 0 };
    if (!result.error) this.taken.push(delivery.digest);
    this.handle({ type: "delivered", delivery, result });
  }

  /** Requests that had left still reach the store. */
  restart() {
    this.state = restore(this.saved ? JSON.parse(this.saved) : undefined, this.alarm?.at ?? null);
    this.requests = this.requests.map((request) => ({ ...request, alarm: undefined, isOrphan: true }));
    [this.replies, this.deliveries] = [[], []];
    this.callers.clear();
    if (this.alarm) this.alarm = { at: this.alarm.at };
    this.check();
  }

  erase(index) {
    const isById = index % 2 === 0;
    this.erasures[isById ? idOfTurn(EMPTY) : subjectOf("user", "dev@example.com")] = isById ? FOREVER : this.now;
    if (isById) this.handle({ type: "erased" });
    this.row = null;
  }

  pass(index) {
    this.now += [10, 1000, 40_000][index % 3];
  }

  /** From here on nothing fails. */
  finish() {
    for (
      let round = 0;
      this.requests.length + this.replies.length + this.deliveries.length > 0 || this.alarm;
      round++
    ) {
      expect(round, "the turn settles").toBeLessThan(100);
      if (this.requests.length > 0) this.run(0);
      else if (this.replies.length > 0) this.reply(0);
      else if (this.deliveries.length > 0) this.deliver(0);
      else this.fire();
    }
  }
}

const WEIGHTS = { event: 6, run: 8, reply: 8, fire: 4, fail: 2, timeOut: 1, deliver: 2, restart: 2, pass: 1 };
const actions = (weights) =>
  fc.array(
    fc.tuple(
      fc.constantFrom(...Object.entries(weights).flatMap(([name, weight]) => Array(weight).fill(name))),
      fc.nat(9),
    ),
    { maxLength: 60, size: "max" },
  );

const settings = fc.tuple(
  fc.constantFrom(1000, 3_600_000),
  fc.constantFrom([WEBHOOK], []),
  fc.constantFrom(EVENTS, LONE_EVENTS),
);

it.each([
  ["", WEIGHTS],
  [" and erasures", { ...WEIGHTS, erase: 1 }],
])("keeps its rules through events, alarms, failures, restarts%s", async (_, weights) => {
  const phases = new Set();
  await fc.assert(
    fc.property(settings, actions(weights), ([ttlMs, targets, events], played) => {
      const world = new World(ttlMs, targets, events);
      for (const [name, index] of played) world[name](index);
      world.finish();
      for (const phase of world.phases) phases.add(phase);
      expect([world.state.disk ?? null, world.saved, world.callers.size]).toEqual([null, null, 0]);
      if (world.isErased) expect(world.row).toBeNull();
      const owed = mergeAll(world.isErased ? [] : world.acknowledged);
      expect(world.row !== null || !hasText(owed), "acknowledged text is stored").toBe(true);
      if (digestOfComplete(owed) && targets.length > 0)
        expect(world.taken, "a complete exchange is forwarded").not.toEqual([]);
    }),
    { seed: 11, numRuns: runs(1500) },
  );
  expect(phases).toEqual(new Set(["empty", "asleep", "opening", "storing", "waiting", "forwarding"]));
});
