import { expect, it } from "vitest";
import { loopSchema } from "../../../schema/api/conversation.ts";
import { turn, usage } from "../../support/turn.ts";
import { admin, emptyStore, idOf, importLines, settle } from "../harness.ts";

const minute = (n) => new Date(Date.parse("2026-06-01") + n * 60_000).toISOString();

/** Each turn is `[loop_count, response, more]`. */
async function loopsOf(turns, query = "") {
  const line = ([loop_count, response = "Working.", more], index) => {
    return {
      generation_id: `${index}`,
      conversation_id: "c",
      prompt: loop_count === 0 ? "q" : null,
      response,
      loop_count,
      started_at: minute(index),
      ...more,
    };
  };
  await importLines(turns.map(line).reverse());
  return (await admin.get(`/v1/conversations/c${query}`)).loops;
}

it.each([
  ["plain turns", [0, 0, 0], []],
  ["two loops with a plain turn between", [0, 1, 2, 0, 0, 1], [3, 2]],
  ["a loop whose first turns are lost", [3, 4], [2]],
  ["a loop with a gap", [0, 2], [2]],
  ["a background response inside a loop", [0, 1, null, 2], [3]],
  ["a count that falls, then rises", [0, 1, 2, 1, 2], [3, 2]],
])("finds the loops in %s", async (_, counts, iterations) => {
  expect((await loopsOf(counts.map((count) => [count]))).map((loop) => loop.iterations)).toEqual(iterations);
});

it.each([
  [
    "a counter and spacing aside",
    [
      [0, "Start."],
      [1, "Try 1 failed"],
      [2, "Try  2\nfailed"],
      [3, "Try 3 failed"],
    ],
    true,
  ],
  ["two turns only", [[0], [1]], false],
  ["an edit", [[0], [1, "Working.", { files_edited: ["/a"] }], [2]], false],
  ["a stall that it got over", [[0], [1], [2], [3, "Fixed."]], false],
])("judges a stall with %s", async (_, turns, stalled) => {
  expect(await loopsOf(turns)).toMatchObject([{ stalled }]);
});

it("shows a whole loop on a page that holds part of it, and orders equal times by count", async () => {
  const sameTime = { started_at: minute(0) };
  expect(
    await loopsOf(
      [0, 1, 2].map((count) => [count, "Working.", sameTime]),
      "?limit=1",
    ),
  ).toMatchObject([{ iterations: 3 }]);
});

it("sums a loop's tokens, files and delegations, and tells how a rule ended it", async () => {
  const [first, second] = [turn({ conversation_id: "c" }), turn({ conversation_id: "c" })];
  const decision = (t, action, reason) =>
    t.event("turnlogLoopDecision", { rule: "until", action, reason, detail: "Because." });
  await admin.sendAll(
    [
      first.prompt(),
      first.edit("/b"),
      first.response("One.", usage(10, 1)),
      first.stop(),
      decision(first, "follow_up", "not_promised"),
    ],
    { at: minute(0) },
  );
  await admin.sendAll([second.delegation(), second.edit("/a"), second.edit("/b")], { at: minute(1) });
  await admin.sendAll([second.response("Two.", usage(20, 2)), second.stop("completed", { loop_count: 1 })], {
    at: minute(2),
  });
  await settle(second);
  await admin.sendAll([{ ...decision(second, "follow_up", "edits_unreviewed"), rule: "review" }], { at: minute(2) });
  expect((await admin.get("/v1/conversations/c")).loops[0].ending).toBe("open");
  await admin.sendAll([decision(second, "end", "promise_made"), ...turn({ conversation_id: "c" }).pair()], {
    at: minute(3),
  });

  expect(loopSchema.parse((await admin.get("/v1/conversations/c")).loops[0])).toMatchObject({
    ...{
      exchange_ids: [idOf(first), idOf(second)],
      input_tokens: 30,
      output_tokens: 3,
      files_edited: ["/a", "/b"],
      delegations: 1,
    },
    ...{ ending: "completed", ending_reason: "promise_made" },
    turns: [
      { delegations: 0, decisions: [{ action: "follow_up" }] },
      { delegations: 1, repeats_previous: false },
    ],
  });
  const { text } = await admin.call("GET", "/v1/conversations/c?format=markdown");
  expect(text).toMatch(
    /loop turn 2 of 2.*Rule `until` decided `end`.*\*\*Loop:\*\* 2 iterations.*ended completed \(`promise_made`\)/s,
  );
});

it("ends a loop as aborted when a follow-up is interrupted before any response, also after an import", async () => {
  await loopsOf([[0], [1]]);
  const cut = turn({ conversation_id: "c" });
  const decision = cut.event("turnlogLoopDecision", { rule: "until", action: "end", reason: "interrupted" });
  await admin.sendAll([cut.stop("error", { loop_count: 2 }), cut.stop("aborted", { loop_count: 2 }), decision], {
    at: minute(2),
  });
  const [page] = await admin.exportPages();
  emptyStore();
  await admin.must("POST", "/v1/import", page);
  expect((await admin.get("/v1/conversations/c")).loops).toMatchObject([
    { iterations: 2, ending: "aborted", ending_reason: "interrupted" },
  ]);
});

it("shows no decision that another user's token sent about a turn", async () => {
  const t = turn();
  await (await admin.mint("ingest", "a")).sendAll(t.pair());
  const [b, early] = [await admin.mint("ingest", "b"), turn({ conversation_id: t.conversation })];
  const decision = (one) => one.event("turnlogLoopDecision", { rule: "until", action: "end" });
  expect((await b.send(decision(t))).json.code).toBe("foreign_turn");
  await b.sendAll([decision(early)]);
  await (await admin.mint("ingest", "a")).sendAll(early.pair());
  expect((await admin.get(`/v1/conversations/${t.conversation}`)).decisions).toEqual([]);
});

it("counts a subagent's edits as progress", async () => {
  await importLines([{ type: "delegation", conversation_id: "c", modified_files: ["/a"], at: minute(1.5) }]);
  expect(await loopsOf([[0], [1], [2]])).toMatchObject([{ stalled: false, files_edited: ["/a"] }]);
});

it("points out a long run of equal turns, though the last turn differs", async () => {
  expect(await loopsOf([[0, "Start."], [1], [2], [3], [4], [5, "Fixed."]])).toMatchObject([
    { stalled: false, longest_stall: 4 },
  ]);
});
