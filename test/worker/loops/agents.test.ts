// Loops of the agents that do not count their follow-ups.
import { beforeEach, expect, it } from "vitest";
import { loopSchema } from "../../../schema/api/conversation.ts";
import { admin, configure, emptyStore, importLines } from "../harness.ts";

/** A turn's object outlives the test's store. */
let turnId = "";
beforeEach(() => {
  turnId = crypto.randomUUID();
});

const at = (seconds) => new Date(Date.parse("2026-06-01") + seconds * 1000).toISOString();
const conversation = () => admin.get("/v1/conversations/chat");
const loops = async () => (await conversation()).loops.map((loop) => loopSchema.parse(loop));
const answers = (loop) => loop.turns.map(({ response }) => response);

const hook = (hook_event_name, fields) => ({ hook_event_name, session_id: "chat", prompt_id: turnId, ...fields });
const stop = (last_assistant_message, stop_hook_active = true) =>
  hook("Stop", { last_assistant_message, stop_hook_active });
const turnOf = (first, ...more) => [
  hook("UserPromptSubmit", { prompt: "Fix it" }),
  stop(first, false),
  ...more.map((text) => stop(text)),
];
const decision = (action, reason, generation_id = turnId) => ({
  ...{ hook_event_name: "turnlogLoopDecision", conversation_id: "chat", generation_id },
  ...{ rule: "until", action, reason },
});

/** Ten seconds apart, in the order of `places`. */
async function send(events, { agent = "claude-code", places = [...events.keys()], ...options } = {}) {
  for (const place of places)
    await admin.sendAll([events[place]], { at: at(10 * place), query: `?agent=${agent}`, ...options });
}

function details(texts, transcript = {}) {
  const usage = (index) => ({ input_tokens: 1000 * (index + 1), output_tokens: 100 });
  return {
    ...{ hook_event_name: "turnlogTurnDetails", agent: "claude-code", generation_id: turnId, conversation_id: "chat" },
    transcript: {
      ...{
        generation_id: turnId,
        prompts: ["Fix it"],
        model: "acme-1",
        started_at: at(0),
        ended_at: at(10 * texts.length),
      },
      ...{ usage: { input_tokens: 6000, output_tokens: 300 }, files_edited: ["/a.ts"], stop_status: "completed" },
      messages: texts.map((text, iteration) => ({ text, ends_stop: true, iteration })),
      iterations: texts.map((_, index) => ({
        usage: usage(index),
        files_edited: index === 1 ? ["/a.ts"] : [],
        ended_at: at(10 * index + 11),
      })),
      ...transcript,
    },
  };
}

it("places a decision that names only its conversation at the turn that was running", async () => {
  const decisions = [decision("follow_up", "promise_not_made", "chat"), decision("end", "promise_made", "chat")];
  await send([{ ...details(["Red.", "Green."]), agent: "qwen" }], { agent: "qwen" });
  for (const [index, event] of decisions.entries())
    await admin.sendAll([event], { at: at(10 * index + 12), query: "?agent=qwen" });
  const [loop] = await loops();
  expect(loop.turns.map((turn) => turn.decisions)).toMatchObject(
    decisions.map(({ reason }) => [{ reason, exchange_id: loop.exchange_ids[0] }]),
  );
});

it("counts equal stops, but not one that is sent again, in any order and by any clock", async () => {
  await send(turnOf("Red.", "Red.", "Red."), { places: [3, 2, 0, 1, 2] });
  const headers = { "turnlog-sent-at": new Date(Date.now() - 90_000).toISOString() };
  await send(turnOf("Red.", "Red.", "Red."), { places: [3], headers });
  expect(await loops()).toMatchObject([{ iterations: 3, stalled: true, longest_stall: 3, ending: "completed" }]);
  expect((await conversation()).exchanges).toMatchObject([{ response: "Red.", loop_count: null }]);
});

it("counts a stop once when the transcript shows that two hooks told of it", async () => {
  await send([...turnOf("One.", "Two.", "Three."), details(["One.", "Two.", "Three."])]);
  await send([stop("Two.")], { at: at(20.01) });
  expect((await loops()).map(answers)).toEqual([["One.", "Two.", "Three."]]);
});

it("finds no loop in a turn that stops once", async () => {
  await send([...turnOf("Done."), stop("Done.", false), details(["Done."])]);
  expect(await loops()).toEqual([]);
});

it.each([
  ["hooks and transcript", (texts) => send([...turnOf(...texts), details(texts)])],
  ["a back-fill alone", (texts) => admin.must("POST", "/v1/backfill", { turns: [details(texts)] })],
])("has each iteration's answer, tokens, cost and edits from %s, also after an import", async (_, store) => {
  configure({ TURNLOG_PRICES: '{"acme-1": {"input": 2, "output": 10}}' });
  await store(["Same.", "Same.", "Done."]);
  const before = await loops();
  expect(before).toMatchObject([
    {
      ...{ iterations: 3, input_tokens: 6000, cost_usd: 0.015, files_edited: ["/a.ts"], ending: "completed" },
      turns: [
        { response: "Same.", input_tokens: 1000, cost_usd: 0.003, files_edited: [] },
        { response: "Same.", input_tokens: 2000, cost_usd: 0.005, files_edited: ["/a.ts"], repeats_previous: false },
        { response: "Done.", input_tokens: 3000, cost_usd: 0.007, files_edited: [] },
      ],
    },
  ]);
  const pages = await admin.exportPages();
  emptyStore();
  for (const page of pages) await admin.must("POST", "/v1/import", page);
  expect(await loops()).toEqual(before);
});

it("gives each stop its decision, and tells a loop that waits from one that failed", async () => {
  const [prompt, first, second] = turnOf("One.", "Two.");
  const events = [
    prompt,
    first,
    decision("follow_up", "first"),
    second,
    decision("follow_up", "second"),
    hook("StopFailure"),
  ];
  await send(events.slice(0, -1));
  expect(await loops()).toMatchObject([
    { ending: "open", turns: [{ decisions: [{ reason: "first" }] }, { decisions: [{ reason: "second" }] }] },
  ]);
  await send(events);
  expect(await loops()).toMatchObject([{ iterations: 2, ending: "error" }]);
});

it("counts stops without an answer", async () => {
  await send(turnOf(undefined, "Two.", undefined, null));
  expect((await loops()).map(answers)).toEqual([[null, "Two.", null, null]]);
});

it("masks a follow-up's answer and paths, and erases them with the turn", async () => {
  const secret = `ghp_${"a1B2c3D4e".repeat(4)}`;
  const iterations = [{ files_edited: [`/${secret}`] }, {}];
  await send([...turnOf("One.", `Use ${secret}`), details(["One.", "Two."], { iterations })]);
  expect((await loops())[0].turns).toMatchObject([
    { files_edited: [expect.any(String)] },
    { response: expect.stringMatching(/^Use/) },
  ]);
  expect((await admin.exportPages()).join()).not.toContain(secret);
  await admin.must("DELETE", `/v1/exchanges/${(await admin.stored(turnId)).id}`);
  expect((await admin.exportPages()).join()).not.toContain("iteration");
});

it("follows Gemini CLI by its growing answer, and not by a prompt that is typed again", async () => {
  const answer = ([prompt_response, stop_hook_active], place) => ({
    ...{ hook_event_name: "AfterAgent", session_id: "chat", prompt: "Go", timestamp: at(10 * place) },
    ...{ prompt_response, stop_hook_active },
  });
  const said = [
    ["One.", false],
    ["One.\nTwo.", true],
    ["One.\nTwo.\nEdited.", false],
    ["One.", false],
    ["One.", false],
  ];
  await send(said.map(answer), { agent: "gemini" });
  expect((await loops()).map(answers)).toEqual([["One.", "Two.", "Edited."]]);
});

it("reports long loops whole, with their ending", { timeout: 120_000 }, async () => {
  const count = 1200;
  const lines = Array.from({ length: count }, (_, index) => {
    const response = `${2 * (count - index)} remain.`;
    const note = {
      type: "iteration",
      agent: "claude-code",
      generation_id: turnId,
      captured_at: index,
      at: at(11 + index),
    };
    const turn = { generation_id: `${index}`, loop_count: index, started_at: at(index), usage: { output_tokens: 1 } };
    return [
      { ...note, conversation_id: "chat", response },
      { ...turn, conversation_id: "counted", response },
    ];
  }).flat();
  for (let from = 0; from < lines.length; from += 200) await importLines(lines.slice(from, from + 200));
  await send(turnOf("Begun."));
  await send([decision("end", "limit_reached")], { at: at(2 * count) });
  const [loop] = await loops();
  expect([loop.iterations, loop.ending_reason, answers(loop).at(-1)]).toEqual([
    count + 1,
    "limit_reached",
    "2 remain.",
  ]);
  expect((await admin.get("/v1/conversations/counted?limit=1")).loops).toMatchObject([
    { iterations: count, output_tokens: count, stalled: false, is_partial: false },
  ]);
});
