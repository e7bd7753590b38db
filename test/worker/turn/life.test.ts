import { evictDurableObject, runDurableObjectAlarm } from "cloudflare:test";
import { env } from "cloudflare:workers";
import * as fc from "fast-check";
import { describe, expect, it, vi } from "vitest";
import { runs } from "../../support/runs.ts";
import { turn, usage } from "../../support/turn.ts";
import {
  admin,
  advance,
  ago,
  breakStore,
  configure,
  DAY,
  HOUR,
  holdNextWrite,
  idOf,
  isWrite,
  logged,
  mendStore,
  NO_STATE,
  objectOf,
  runNextAlarm,
  SECOND,
  settle,
  stateOf,
  watchStore,
} from "../harness.ts";

const PAIR = { status: "complete", prompt: "Why is the build red?", response: "A snapshot is stale." };
/** An alarm may be set up to a thirtieth late, and the test itself takes time. */
const about = (ms, slack = Math.min(ms / 30, 60 * SECOND)) =>
  expect.toSatisfy((wait) => wait <= ms + slack && wait > ms - 20 * SECOND);

describe("pairing", () => {
  it("says what became of each event, and stores the pair before it answers", async () => {
    const t = turn();
    expect(await admin.sendAll([t.prompt(), t.prompt(), t.stop()])).toEqual(["pending", "duplicate", "pending"]);
    expect(await admin.stored(t.id)).toBeUndefined();
    expect((await admin.send(t.response())).json).toEqual({ outcome: "paired", exchange_id: idOf(t) });
    expect(await admin.get(`/v1/exchanges/${idOf(t)}`)).toMatchObject({ ...PAIR, stop_status: "completed" });
    expect(await admin.sendAll([t.edit("/a.ts"), t.response(), t.stop()])).toEqual([
      "paired",
      "duplicate",
      "duplicate",
    ]);
    expect((await admin.stored(t.id)).files_edited).toEqual(["/a.ts"]);
  });

  it("keeps turns apart when all their events come at once, twice", async () => {
    const turns = Array.from({ length: 12 }, () => turn({ conversation_id: "shared" }));
    const events = turns.flatMap((t) => [...t.pair(`q ${t.id}`, `a ${t.id}`), t.stop()]);
    const outcomes = await Promise.all([...events, ...events].map((event) => admin.sendAll([event])));
    expect(outcomes.flat().filter((outcome) => outcome === "duplicate")).toHaveLength(events.length);
    for (const t of turns) {
      expect(await admin.stored(t.id)).toMatchObject({
        prompt: `q ${t.id}`,
        response: `a ${t.id}`,
        stop_status: "completed",
      });
    }
  });

  it("pairs across an eviction", async () => {
    const t = turn();
    await admin.sendAll([t.response()]);
    await evictDurableObject(objectOf(t));
    expect(await admin.sendAll([t.response(), t.prompt()])).toEqual(["duplicate", "paired"]);
    expect(await admin.stored(t.id)).toMatchObject(PAIR);
  });

  it("gives the same exchange whatever the order, the repeats, the evictions and where it settles", async () => {
    const start = Date.now() - DAY;
    const eventsOf = (t) =>
      [
        t.prompt("first", { mood: "calm" }),
        t.prompt("second"),
        t.response("one", usage(1, 1)),
        t.response("two", { ...usage(2, 2), model: "other" }),
        t.stop("aborted"),
        t.stop("completed", { loop_count: 2 }),
      ].map((event, index) => [event, new Date(start + index * SECOND).toISOString()]);
    const play = async (steps) => {
      const t = turn({ conversation_id: "property" });
      for (const step of steps) {
        if (step === "evict") await stateOf(objectOf(t)).then(() => evictDurableObject(objectOf(t)));
        else if (step === "settle") await runNextAlarm(objectOf(t));
        else await admin.sendAll([eventsOf(t)[step][0]], { at: eventsOf(t)[step][1] });
        // Stop short of the week after which a lone stop is dropped.
        if (step === "settle" && (await stateOf(objectOf(t))).alarm !== null) await admin.sendAll([t.stop("error")]);
      }
      await settle(t);
      expect(await stateOf(objectOf(t))).toEqual(NO_STATE);
      return { ...(await admin.stored(t.id)), id: null, generation_id: null };
    };
    const all = [0, 1, 2, 3, 4, 5];
    const expected = await play(all);
    expect(expected).toMatchObject({
      prompt: "first\n\nsecond",
      response: "one\n\ntwo",
      usage: usage(2, 2),
      loop_count: 2,
    });
    const steps = fc.shuffledSubarray([...all, 0, 2, 5, "settle", "settle", "settle", "evict"], { minLength: 13 });
    await fc.assert(
      fc.asyncProperty(steps, async (order) => {
        expect(await play(order)).toEqual(expected);
      }),
      { seed: 1, numRuns: runs(15) },
    );
  });
});

describe("settling", () => {
  it.each([
    ["a pair", (t) => t.pair(), 30 * SECOND, "complete"],
    ["a prompt and a stop", (t) => [t.prompt(), t.stop("aborted")], 30 * SECOND, "prompt_only"],
    ["a lone prompt", (t) => [t.prompt()], HOUR, "prompt_only"],
    ["a lone response", (t) => [t.response()], HOUR, "response_only"],
    ["an edit alone", (t) => [t.edit("/a.ts")], HOUR, "prompt_only"],
    ["a tool call alone", (t) => [t.event("postToolUse", { tool_name: "Grep" })], HOUR, undefined],
  ])("settles %s at its time, and leaves no state", async (_, events, wait, status) => {
    const t = turn();
    await admin.sendAll(events(t));
    await evictDurableObject(objectOf(t));
    expect(await runNextAlarm(objectOf(t))).toEqual(about(wait));
    expect((await admin.stored(t.id))?.status).toBe(status);
    expect(await stateOf(objectOf(t))).toEqual(NO_STATE);
  });

  it("counts the TTL from the last event, and is not settled by an early alarm", async () => {
    configure({ TURNLOG_TTL_SECONDS: "600" });
    const t = turn();
    await admin.sendAll([t.prompt()]);
    advance(500 * SECOND);
    await admin.sendAll([t.edit("/a.ts")]);
    advance(200 * SECOND);
    await runDurableObjectAlarm(objectOf(t));
    expect(await admin.stored(t.id)).toBeUndefined();
    expect(await runNextAlarm(objectOf(t))).toEqual(about(400 * SECOND, 20 * SECOND));
    expect(await admin.stored(t.id)).toMatchObject({ status: "prompt_only", files_edited: ["/a.ts"] });
  });

  it("sets one alarm for a burst of events", async () => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    const { alarm } = await stateOf(objectOf(t));
    await admin.sendAll([t.edit("/a.ts"), t.edit("/b.ts")]);
    expect((await stateOf(objectOf(t))).alarm).toBe(alarm);
  });

  it("completes the same row when a half comes a week late", async () => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    await settle(t);
    advance(7 * DAY);
    expect(await admin.sendAll([t.edit("/late.ts")])).toEqual(["pending"]);
    expect((await admin.stored(t.id)).files_edited).toEqual(["/late.ts"]);
    expect(await admin.sendAll([t.response()])).toEqual(["paired"]);
    expect(await admin.stored(t.id)).toMatchObject(PAIR);
  });

  it("knows a replay of a settled turn, and keeps no state for it", async () => {
    const t = turn();
    await admin.sendAll(t.pair());
    await settle(t);
    expect(await admin.sendAll(t.pair())).toEqual(["duplicate", "duplicate"]);
    expect(await stateOf(objectOf(t))).toEqual(NO_STATE);
  });

  it("stores edits without any text under a placeholder, which a late text replaces", async () => {
    const t = turn({ conversation_id: "chat" });
    const editedAt = ago(5 * SECOND);
    await admin.sendAll([t.edit("/a.ts"), t.stop()], { at: editedAt });
    await settle(t);
    const kept = {
      files_edited: ["/a.ts"],
      conversation_id: "chat",
      user: "dev@example.com",
      stop_status: "completed",
    };
    expect(await admin.stored(t.id)).toMatchObject({ ...kept, origin: "system", started_at: editedAt });
    advance(30 * DAY);
    const at = ago(0);
    await admin.sendAll(t.pair(), { at });
    expect(await admin.stored(t.id)).toMatchObject({ ...PAIR, ...kept, origin: "user", started_at: at });
  });

  it("keeps a lone stop for a half that may still come", async () => {
    const t = turn();
    await admin.sendAll([t.stop("aborted")]);
    await runNextAlarm(objectOf(t));
    advance(6 * DAY);
    await admin.sendAll(t.pair());
    expect(await admin.stored(t.id)).toMatchObject({ stop_status: "aborted" });
  });

  it("drops a lone stop after seven days", async () => {
    const t = turn();
    await admin.sendAll([t.stop()]);
    expect((await runNextAlarm(objectOf(t))) + (await runNextAlarm(objectOf(t)))).toEqual(about(7 * DAY));
    expect([await stateOf(objectOf(t)), await admin.stored(t.id)]).toEqual([NO_STATE, undefined]);
  });
});

describe("when the store fails", () => {
  it("takes events under an ingest token, backs off to six hours, and stores them once it is back", async () => {
    const laptop = await admin.mint("ingest");
    const t = turn();
    breakStore();
    advance(11 * SECOND);
    expect(await laptop.sendAll([...t.pair(), t.prompt(), t.stop()])).toEqual([
      "pending",
      "paired",
      "duplicate",
      "paired",
    ]);
    const waits = [];
    for (let round = 0; round < 20; round++) waits.push(await runNextAlarm(objectOf(t)));
    expect(waits[1]).toBeLessThanOrEqual(SECOND);
    expect(waits.at(-1)).toSatisfy((wait) => wait > 4 * HOUR && wait <= 6 * HOUR);
    mendStore();
    await evictDurableObject(objectOf(t));
    await settle(t);
    expect(await admin.stored(t.id)).toMatchObject({ ...PAIR, stop_status: "completed" });
    expect(await stateOf(objectOf(t))).toEqual(NO_STATE);
  });

  it("merges with the row that it could not read when it opened", async () => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    await settle(t);
    breakStore();
    expect(await admin.sendAll([t.response()])).toEqual(["pending"]);
    mendStore();
    expect(await runNextAlarm(objectOf(t))).toEqual(about(SECOND, 50));
    expect(await admin.stored(t.id)).toMatchObject(PAIR);
  });

  it.each([
    ["takes", false],
    ["refuses", true],
  ])("keeps a stop that the store %s, just after its response, through an eviction", async (_, isBroken) => {
    const t = turn();
    await admin.sendAll(t.pair());
    breakStore((call) => isBroken && isWrite(call));
    await admin.sendAll([t.stop("aborted")]);
    await evictDurableObject(objectOf(t));
    mendStore();
    await settle(t);
    expect(await admin.stored(t.id)).toMatchObject({ ...PAIR, stop_status: "aborted" });
  });

  it("counts a turn once when a write takes effect but its reply is lost", async () => {
    const t = turn();
    watchStore(async (call, run) => {
      const results = await run();
      if (isWrite(call)) throw new Error("Network connection lost.");
      return results;
    });
    await admin.sendAll([t.prompt(), t.response(undefined, usage(5, 5))]);
    mendStore();
    await settle(t);
    expect((await admin.get("/v1/stats")).groups).toMatchObject([{ exchanges: 1, input_tokens: 5 }]);
  });

  it("acknowledges while a write hangs, and loses no event that arrives during it", async () => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    const gate = holdNextWrite();
    const paired = admin.sendAll([t.response()]);
    await vi.waitUntil(() => gate.isReached, 10_000);
    expect(await admin.sendAll([t.stop("aborted")])).toEqual(["paired"]);
    expect(await paired).toEqual(["paired"]);
    gate.release();
    await settle(t);
    expect(await admin.stored(t.id)).toMatchObject({ ...PAIR, stop_status: "aborted" });
  });

  it("does not delete an event that arrives during the write that settles it", async () => {
    const t = turn();
    await admin.sendAll([t.prompt()]);
    const gate = holdNextWrite();
    const settling = runNextAlarm(objectOf(t));
    await vi.waitUntil(() => gate.isReached, 10_000);
    const arriving = admin.sendAll([t.response()]);
    await scheduler.wait(50);
    gate.release();
    await Promise.all([settling, arriving]);
    expect(await admin.stored(t.id)).toMatchObject(PAIR);
    await settle(t);
    expect(await stateOf(objectOf(t))).toEqual(NO_STATE);
  });

  it("keeps a delegation in an object of its own until the store is back", async () => {
    const t = turn();
    const at = ago(HOUR);
    breakStore();
    const stubs = vi.spyOn(env.NOTES, "getByName");
    expect(await admin.sendAll([t.delegation()])).toEqual(["recorded"]);
    expect(await admin.sendAll([t.delegation()], { at })).toEqual(["duplicate"]);
    const stub = stubs.mock.results[0].value;
    await runNextAlarm(stub);
    mendStore();
    await runNextAlarm(stub);
    expect((await admin.get(`/v1/conversations/${t.conversation}`)).delegations).toMatchObject([
      { task: "Map the module", at },
    ]);
    expect(await stateOf(stub)).toEqual(NO_STATE);
  });

  it("logs no captured text", async () => {
    breakStore();
    await admin.sendAll(turn().pair("confidential", "confidential"));
    expect(logged.join()).toSatisfy((log) => log.includes("connection lost") && !log.includes("confidential"));
  });
});
