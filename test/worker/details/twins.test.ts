// Turns that have one id in their hooks and another in their history.
import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { exchangeIdOf } from "../../../worker/core/text/digest.ts";
import { runs } from "../../support/runs.ts";
import { turn } from "../../support/turn.ts";
import {
  admin,
  advance,
  ago,
  breakStore,
  callsOf,
  configure,
  emptyStore,
  HOUR,
  mendStore,
  query,
  settle,
  volume,
} from "../harness.ts";
import { all, at, backfill, orders, pairs, said, told } from "./support.ts";

/** One turn's ways in. A turn's object outlives the test's store, so each conversation has ids of its own. */
function waysOf(agent, conversation_id, place, prompt, answer) {
  const [start, end] = [300 * place, 300 * place + 20];
  const history = `${conversation_id}-read-${place}`;
  const t = turn({ conversation_id, user_email: null });
  const id = agent === "gemini" ? `${conversation_id}@${at(end + 0.01)}` : t.id;
  const transcript = {
    generation_id: history,
    prompts: [prompt],
    messages: said(answer),
    started_at: at(start),
    ended_at: agent === "gemini" ? at(end) : null,
  };
  const details = (under) => told(agent, under, transcript, { conversation_id });
  const after = {
    hook_event_name: "AfterAgent",
    session_id: conversation_id,
    timestamp: at(end + 0.01),
    prompt,
    prompt_response: answer,
  };
  return {
    ...{ id, history, t },
    hooks: () => admin.sendAll(agent === "gemini" ? [after] : t.pair(prompt, answer), { at: at(end + 0.05) }),
    named: () => admin.sendAll([details(id)], { at: at(end + 1) }),
    unnamed: () => admin.sendAll([details(history)], { at: at(end + 1) }),
    backfill: () => backfill([details(history)]),
  };
}

describe.each(["gemini", "cursor"])("of %s", (agent) => {
  it("end as one exchange each, by any ways in, in any order, across volumes too", async () => {
    const texts = [
      ["go on", "Done."],
      ["go on", "Done."],
      ["Why?", "Because."],
    ];
    const ways = fc.subarray(["hooks", "named", "unnamed", "backfill"], { minLength: 1 });
    await fc.assert(
      fc.asyncProperty(fc.tuple(ways, ways, ways), fc.boolean(), fc.gen(), async (chosen, isSplit, generate) => {
        emptyStore();
        configure({ TURNLOG_VOLUME_MB: isSplit ? "0.01" : "100" });
        const chat = crypto.randomUUID();
        const turns = texts.map((pair, place) => waysOf(agent, chat, place, ...pair));
        // Without the history's own version of a turn, nothing tells its hooks from an equal turn's.
        const steps = chosen.flatMap((names, place) =>
          [...new Set([...names, ...(place < 2 ? ["backfill"] : [])])].map((name) => turns[place][name]),
        );
        for (const step of generate(fc.shuffledSubarray, steps, { minLength: steps.length })) await step();
        const isHooked = (place) => chosen[place].includes("hooks") || chosen[place].includes("named");
        expect(
          (await all()).map(({ generation_id, prompt, response, usage }) => [
            generation_id,
            prompt,
            response,
            usage?.input_tokens,
          ]),
        ).toEqual(
          turns.map(({ id, history }, place) => [
            isHooked(place) ? id : history,
            ...texts[place],
            place === 2 && `${chosen[2]}` === "hooks" ? undefined : 100,
          ]),
        );
      }),
      { seed: 20, numRuns: runs(12) },
    );
  });

  it("are joined by an import of a trial's backup, before a back-fill or after it, and old links still lead there", async () => {
    const one = waysOf(agent, crypto.randomUUID(), 0, "Why?", "Because.");
    await one.hooks();
    const [page] = await admin.exportPages();
    for (const steps of orders([one.backfill, () => admin.must("POST", "/v1/import", page)])) {
      emptyStore();
      for (const step of [...steps, ...steps]) await step();
      expect(await all()).toMatchObject([{ generation_id: one.id, usage: { input_tokens: 100 } }]);
      if (steps[0] === one.backfill)
        expect(await admin.get(`/v1/exchanges/${exchangeIdOf(agent, one.history)}`)).toMatchObject({
          generation_id: one.id,
        });
    }
  });

  it("are found among rows that have no sketch yet", async () => {
    const one = waysOf(agent, crypto.randomUUID(), 0, "Why?", "Because.");
    await one.hooks();
    await query(volume(), "UPDATE exchanges SET pairing = NULL, history_id = NULL, twin = NULL");
    expect([await one.backfill(), await pairs()]).toMatchObject([{ filled: 1 }, [["Why?", "Because."]]]);
  });

  it("cost an ordinary live turn no further request", async () => {
    const one = waysOf(agent, crypto.randomUUID(), 0, "Why?", "Because.");
    await waysOf(agent, "other", 0, "Why?", "Because.").backfill();
    const calls = await callsOf(() => one.hooks().then(one.named));
    expect(calls.map(({ method }) => method)).toEqual(["find", "place", "syncTurns", "place", "syncTurns"]);
  });
});

it("never takes an old turn for today's with the same words", async () => {
  await backfill([told("cursor", "old", { prompts: ["go on"], started_at: null, ended_at: null })]);
  advance(HOUR);
  await backfill([told("cursor", "old", { prompts: ["go on"], started_at: null, ended_at: null, reader_version: 2 })]);
  await admin.sendAll(turn({ conversation_id: "chat" }).pair("go on", "Done."), { at: ago(HOUR / 2) });
  expect(await all()).toHaveLength(2);
});

it("gives a wrongly guessed turn back whole", async () => {
  const id = `chat@${at(25)}`;
  await backfill([told("gemini", "first", { prompts: ["Fix it"], messages: said("Looking.", "Done.") })]);
  await admin.sendAll(
    [
      {
        hook_event_name: "AfterAgent",
        session_id: "chat",
        timestamp: at(25),
        prompt: "Thanks",
        prompt_response: "Done.",
      },
    ],
    { at: at(25) },
  );
  expect(await all()).toHaveLength(1);
  await admin.sendAll([
    told("gemini", id, { generation_id: "second", prompts: ["Thanks"], started_at: at(23), ended_at: at(25) }),
  ]);
  expect(await all()).toMatchObject([
    { generation_id: "first", prompt: "Fix it", commentary: "Looking." },
    { generation_id: id, prompt: "Thanks", commentary: null },
  ]);
});

it("finishes a move that failed half way", async () => {
  const one = waysOf("cursor", "chat", 0, "Why?", "Because.");
  await one.backfill();
  breakStore(({ method }) => method === "releaseReadings");
  await one.hooks();
  mendStore();
  await settle(one.t);
  expect(await pairs()).toEqual([["Why?", "Because."]]);
});

it("joins edits that hooks told of alone with the transcript's turn", async () => {
  const t = turn({ conversation_id: "chat" });
  await admin.sendAll([t.edit("/a.ts")]);
  await settle(t);
  await backfill([told("cursor", "read", { files_edited: ["/a.ts"], ended_at: null })]);
  expect(await all()).toMatchObject([{ prompt: "Why?", origin: "user", files_edited: ["/a.ts"] }]);
});

describe("Gemini CLI's follow-ups", () => {
  const answers = ["One.", "Two,\nsaid twice.", "Three."];
  const hookOf = (chat, place) => () =>
    admin.sendAll(
      [
        {
          hook_event_name: "AfterAgent",
          session_id: chat,
          timestamp: at(30 * place + 20),
          prompt: "Go",
          prompt_response: answers.slice(0, place + 1).join("\n"),
        },
      ],
      { at: at(30 * place + 20) },
    );
  const readOf = (conversation_id) => () =>
    backfill(
      answers.map((answer, place) => {
        const times = { started_at: at(30 * place), ended_at: at(30 * place + 20) };
        return told(
          "gemini",
          `${conversation_id}-${place}`,
          { ...times, prompts: [place ? "Again" : "Go"], origin: place ? "system" : "user", messages: said(answer) },
          { conversation_id },
        );
      }),
    );

  it.each([
    ["one volume", "100"],
    ["many volumes", "0.01"],
  ])("hold only their own answers, in any order, in %s", async (_, megabytes) => {
    configure({ TURNLOG_VOLUME_MB: megabytes });
    for (const order of [
      ...orders([0, 1, 2]),
      ...orders([0, 1, 2, "read"]).filter((_, index) => index % 3 === 0),
      ...orders([0, 2, "read"]),
    ]) {
      emptyStore();
      const chat = crypto.randomUUID();
      for (const step of [...order, order[0]]) await (step === "read" ? readOf(chat) : hookOf(chat, step))();
      const { exchanges, loops } = await admin.get(`/v1/conversations/${chat}`);
      expect([order, exchanges.map(({ response }) => response)]).toEqual([order, answers]);
      if (order.includes(1)) expect(loops).toMatchObject([{ iterations: 3 }]);
    }
  });
});
