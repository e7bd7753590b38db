// Requests and rows are billed, so a turn makes few. None that is spared may hide an event from a read, or undo an erasure.
import { evictDurableObject } from "cloudflare:test";
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { mergeDetails } from "../../../worker/core/merge/details.ts";
import { turn } from "../../support/turn.ts";
import { admin, advance, ago, callsOf, DAY, NO_STATE, objectOf, SECOND, settle, stateOf } from "../harness.ts";

const methodsOf = async (work) => (await callsOf(work)).map(({ method }) => method);

describe("a turn's object", () => {
  it("asks the store and sets its alarm only when it must, though evicted after each edit", async () => {
    await admin.sendAll(turn().pair());
    const t = turn();
    expect(await methodsOf(() => admin.sendAll([t.prompt()]))).toEqual(["find"]);
    const { alarm } = await stateOf(objectOf(t));
    for (const path of ["/a", "/b"]) {
      await evictDurableObject(objectOf(t));
      advance(120 * SECOND);
      expect(await methodsOf(() => admin.sendAll([t.edit(path)]))).toEqual([]);
    }
    expect((await stateOf(objectOf(t))).alarm).toBe(alarm);
    await evictDurableObject(objectOf(t));
    expect(await methodsOf(() => admin.sendAll([t.response(), t.stop()]))).toEqual(["place", "syncTurns", "syncTurns"]);
    await evictDurableObject(objectOf(t));
    expect(await methodsOf(() => settle(t))).toEqual(["find"]);
    expect(await admin.stored(t.id)).toMatchObject({ files_edited: ["/a", "/b"], stop_status: "completed" });
  });

  it("holds nothing of a stored turn that has no twin or target to wait for, and still stores what follows", async () => {
    const t = turn({ conversation_id: undefined });
    await admin.sendAll(t.pair());
    expect(await stateOf(objectOf(t))).toEqual(NO_STATE);
    expect(await methodsOf(() => admin.sendAll([t.edit("/a")]))).toEqual(["syncTurns"]);
    await evictDurableObject(objectOf(t));
    expect(await admin.sendAll([t.edit("/b"), t.edit("/a")])).toEqual(["paired", "duplicate"]);
    expect((await admin.stored(t.id)).files_edited).toEqual(["/a", "/b"]);
  });

  it("tells the directory when a turn's start moves out of its volume's span", async () => {
    const [t, at] = [turn(), ago(3 * DAY)];
    await admin.sendAll(t.pair());
    await admin.sendAll([t.prompt()], { at });
    expect(await admin.list({ until: ago(2 * DAY) })).toMatchObject([{ started_at: at }]);
  });

  it.each(["user=dev@example.com", "conversation_id=c"])("does not write past the erasure of %s", async (subject) => {
    const t = turn({ conversation_id: "c" });
    await admin.sendAll(t.pair());
    await admin.must("DELETE", `/v1/exchanges?${subject}`);
    expect([await admin.sendAll([t.stop()]), await admin.list()]).toEqual([["erased"], []]);
  });

  it("saves little for each of many edits, and loses none through evictions, repeats and the limit", async () => {
    const t = turn();
    const paths = Array.from(
      { length: 400 },
      (_, index) => `/src/${"deep/".repeat(index < 300 ? 1 : 600)}${999 - index}`,
    );
    const twin = turn();
    for (const one of [t, twin]) await admin.sendAll([one.prompt()]);
    const at = ago(SECOND);
    for (let from = 0; from < paths.length; from += 20) {
      const part = [...paths.slice(from, from + 20), paths[0]];
      for (const one of [t, twin]) {
        const events = part.map((path) => ({ body: JSON.stringify(one.edit(path)), captured_at: at }));
        await admin.must("POST", "/v1/events/batch", { events });
      }
      if (from % 60 === 0) await evictDurableObject(objectOf(t));
      if (from === 280) expect((await stateOf(objectOf(t))).values["held:00"].length).toBeLessThan(4000);
    }
    await evictDurableObject(objectOf(t));
    for (const one of [t, twin]) await admin.sendAll([one.response()]);
    const [evicted, awake] = [await admin.stored(t.id), await admin.stored(twin.id)];
    expect([evicted.files_edited, evicted.warnings]).toEqual([awake.files_edited, ["metadata_truncated"]]);
    expect(evicted.files_edited.length).toBeGreaterThan(100);
    await settle(t);
    expect(await stateOf(objectOf(t))).toEqual(NO_STATE);
  });
});

it("merges details one at a time as it does all at once", () => {
  const detail = fc.tuple(
    fc.constantFrom("file", "tool"),
    fc.constant(""),
    fc.nat(80).map(String),
    fc.nat(9),
    fc.nat(2),
  );
  const of = (details) => ({ details, details_cutoff: null });
  const isSame = fc.property(fc.array(detail, { minLength: 100, maxLength: 200 }), (details) => {
    const stepwise = details.reduce((merged, one) => mergeDetails(merged, of([one])), of([]));
    expect(stepwise).toEqual(mergeDetails(of(details), of([])));
  });
  fc.assert(isSame, { seed: 3, numRuns: 30 });
});
