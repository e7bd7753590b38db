// The loop rules, driving one real agent.
import { expect, test } from "vitest";

const TASK = "Make the checkout tests pass";
const [LEARN, REVIEW, LOOK] = ["Bring your notes", "have not been reviewed", "Look over the change"];
const PROMISE = "Done. <promise>ALL GREEN</promise>";
const say = (...texts) => texts.map((text) => ({ text }));
const tokensOf = ({ input_tokens, output_tokens }) => input_tokens + output_tokens;

/**
 * `open` gives a desk with turnlog installed, and `ask` runs one prompt there. `edit` is the model's call that writes a
 * file, and `delegate`, if it has subagents, its replies from starting the subagent named `reviewer` to the end of its turn.
 */
export function testLoops({
  open,
  ask,
  edit,
  reviewer,
  delegate,
  reviewed = { text: "Fine." },
  afterError,
  isPriced = true,
}) {
  async function run(script, ...rules) {
    const desk = await open(script);
    for (const rule of rules) await desk.turnlog("loop", ...rule);
    await ask(desk, TASK);
    return desk;
  }
  const until = (max, ...more) => ["until", "--promise", "ALL GREEN", "--max", String(max), ...more];

  async function conversationAt(desk) {
    const [{ conversation_id }] = await desk.exchanges();
    return desk.server.get(`/v1/conversations/${conversation_id}`);
  }
  const reasonsOf = ({ decisions }) => decisions.map(({ reason }) => reason);

  test("until drives it to the promise, and the server shows each iteration", async () => {
    const script = [...say("900 remain.", "600 remain."), edit("a.txt"), ...say("Same.", "Same.", "Same.", PROMISE)];
    const desk = await run({ [TASK]: script }, until(9));
    const { loops } = await conversationAt(desk);
    const files = [`${desk.project}/a.txt`];
    expect(loops).toMatchObject([
      {
        ...{ iterations: 6, ending: "completed", ending_reason: "promise_made", stalled: false, files_edited: files },
        ...{ input_tokens: desk.model.usage[TASK].input_tokens, output_tokens: desk.model.usage[TASK].output_tokens },
        turns: ["900 remain.", "600 remain.", "Same.", "Same.", "Same.", PROMISE].map((response, index) => ({
          response,
          files_edited: index === 2 ? files : [],
          repeats_previous: index === 3 || index === 4,
          cost_usd: isPriced ? expect.toSatisfy((dollars) => dollars > 0) : null,
          decisions: [{ reason: index === 5 ? "promise_made" : "promise_not_made" }],
        })),
      },
    ]);
    // The mock's nth call puts out 40 + n tokens, and the third turn makes two calls.
    expect(loops[0].turns.map(({ output_tokens }) => output_tokens)).toEqual([41, 42, 87, 45, 46, 47]);
  });

  test("until ends at its limit", async () => {
    const desk = await run({ [TASK]: say("One.", "Two.", "Three.", "Four.", "Five.") }, until(4));
    expect(desk.model.requests).toHaveLength(4);
    expect((await conversationAt(desk)).loops).toMatchObject([{ iterations: 4, ending_reason: "limit_reached" }]);
  });

  test("until ends at a stall", async () => {
    const desk = await run({ [TASK]: say(...Array(9).fill("Still red.")) }, until(9));
    expect((await conversationAt(desk)).loops).toMatchObject([
      { iterations: 3, stalled: true, ending_reason: "stalled" },
    ]);
  });

  test("until ends when its tokens are spent", async () => {
    const desk = await run({ [TASK]: say("A.", "B.", "C.", "D.", "E.", "F.") }, until(9, "--max-tokens", "3k"));
    const [, counted] = /It spent ([\d,]+) tokens/.exec(await desk.turnlog("loop", "status"));
    const spent = Number(counted.replace(",", ""));
    // A transcript can lack the last call when the hook runs.
    expect([3, 4]).toContain(desk.model.requests.length);
    expect([1078 + 1190 + 1376, tokensOf(desk.model.usage[TASK])]).toContain(spent);
  });

  test("an API error ends until", async () => {
    const desk = await open({ [TASK]: [...say("One.", "Two."), ...Array(50).fill({ status: 400 })] });
    await desk.turnlog("loop", ...until(9));
    await expect(ask(desk, TASK)).rejects.toThrow();
    expect((await conversationAt(desk)).loops).toMatchObject([{ iterations: 2, ...afterError }]);
    expect(await desk.turnlog("loop", "status")).toMatch(/until: over/);
  });

  test("learn asks for the notes, whose edit review lets pass", async () => {
    const script = { [TASK]: say("They pass."), [LEARN]: [edit("AGENTS.md"), ...say("Noted.")] };
    const desk = await run(script, ["learn", "--turns", "1"], ["review", "--subagent", reviewer]);
    const conversation = await conversationAt(desk);
    expect(reasonsOf(conversation)).toEqual(["update_due"]);
    expect(conversation.loops).toMatchObject([{ iterations: 2, files_edited: [`${desk.project}/AGENTS.md`] }]);
  });

  test.runIf(delegate)("review asks about an edit, and is satisfied by the subagent", async () => {
    const script = { [TASK]: [edit("a.txt"), ...say("Edited.")], [REVIEW]: delegate(LOOK), [LOOK]: [reviewed] };
    const desk = await run(script, ["review", "--subagent", reviewer]);
    expect(Object.keys(desk.model.usage)).toEqual([TASK, REVIEW, LOOK]);
    expect(await desk.turnlog("loop", "status")).toMatch(/review: 0 conversations/);
    expect(reasonsOf(await conversationAt(desk))[0]).toBe("edits_unreviewed");
  });
}
