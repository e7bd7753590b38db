// What an erasure reaches, and whom it bars.
import { beforeEach, describe, expect, it } from "vitest";
import { turn } from "../../support/turn.ts";
import { at, backfill, pairs, said, told } from "../details/support.ts";
import { admin, advance, ago, emptyStore, HOUR } from "../harness.ts";
import { configureSignIn } from "../people/sessions.ts";
import { erase, member, pairsOf, scripted } from "./support.ts";

beforeEach(configureSignIn);

const PAIR = ["Why?", "Because."];
const eraseFirst = async (person, { browser } = person) =>
  erase({ browser }, `/${(await person.browser.list({ status: "all", order: "asc", origin: "user" }))[0].id}`);

it.each(["copilot", "qwen"])(
  "a live turn of %s displaces a copy, and once erased is barred for everyone",
  async (agent) => {
    const [author, teammate] = [await member(), await member()];
    const transcript = { prompts: [PAIR[0]], messages: said(PAIR[1]), started_at: at(0), ended_at: at(5) };
    const details = told(agent, crypto.randomUUID(), transcript);
    await backfill([details], teammate.laptop);
    expect((await author.laptop.send(details)).status).toBe(409);
    await author.laptop.sendAll([{ ...details, hook_ran: true }]);
    expect([await pairsOf(author), await pairsOf(teammate)]).toEqual([[PAIR], []]);
    const backup = (await admin.exportPages("?full=true")).join("");
    await admin.must("POST", "/v1/import", emptyStore() && backup);
    await eraseFirst(author);
    expect(await backfill([details], teammate.laptop)).toMatchObject({ erased: 1 });
  },
);

describe.each(["claude-code", "cursor", "gemini"])("of a turn of %s", (agent) => {
  it("bars it for everyone if hooks captured it, also in a restored backup", async () => {
    const [author, teammate, one] = [await member(), await member(), scripted(agent)];
    await one.hooks(author);
    await eraseFirst(author);
    const backup = (await admin.exportPages("?full=true")).join("");
    for (const isRestored of [false, true]) {
      if (isRestored) await admin.must("POST", "/v1/import", emptyStore() && backup);
      for (const person of [teammate, author]) expect(await one.backfill(person)).toMatchObject({ erased: 1 });
    }
    expect(await pairs()).toEqual([]);
  });

  it("bars a teammate's copy of it when its user is erased", async () => {
    const [author, teammate, one] = [await member(), await member(), scripted(agent)];
    await one.hooks(author);
    await erase(author, `?user=${author.user}`);
    expect(await one.backfill(teammate)).toMatchObject({ erased: 1 });
  });

  it("does not bar another's turn that ran at the same time in its conversation", async () => {
    const [author, other, one] = [await member(), await member(), scripted(agent)];
    await scripted(agent, { chat: one.chat, start: 1, prompt: "Forged?" }).hooks(other);
    await eraseFirst(other);
    expect(await one.backfill(author)).toMatchObject({ new: 1 });
  });

  it("bars a back-filled one for everyone if an admin erased it", async () => {
    const [author, teammate, one] = [await member(), await member(), scripted(agent)];
    await one.backfill(author);
    await eraseFirst(author, { browser: admin });
    for (const person of [teammate, author]) for (const way of [one.backfill, one.hooks]) await way(person);
    expect(await pairs()).toEqual([]);
  });

  it("bars a back-filled one only for the member who erased it", async () => {
    const [author, copier, one] = [await member(), await member(), scripted(agent)];
    await one.backfill(copier);
    await eraseFirst(copier);
    for (const person of [copier, author]) await one.backfill(person);
    expect([await pairsOf(copier), await pairsOf(author)]).toEqual([[], [PAIR]]);
  });

  it("is not barred for its author by a copy from someone who once erased their history", async () => {
    const [author, copier, one] = [await member(), await member(), scripted(agent)];
    await erase(copier, `?user=${copier.user}`);
    expect([await one.backfill(copier), await one.backfill(author)]).toMatchObject([{ erased: 1 }, { new: 1 }]);
  });

  it.each(["before", "after"])("takes its subagents that came %s it, and no other turn's", async (when) => {
    const [author, chat] = [await member(), crypto.randomUUID()];
    const subagent = (start, prompt) => scripted(agent, { chat, start, prompt, origin: "subagent" }).backfill(author);
    await scripted(agent, { chat, prompt: "My plan" }).backfill(author);
    await scripted(agent, { chat, start: 300, prompt: "Next" }).backfill(author);
    if (when === "before") await subagent(5, "Research my plan");
    await subagent(305, "Research the next");
    await eraseFirst(author);
    await subagent(5, "Research my plan");
    expect((await pairsOf(author)).map(([prompt]) => prompt)).toEqual(["Next", "Research the next"]);
  });
});

describe("a Gemini turn stays erased", () => {
  it.each([4.5, 25])("though its hook was %s s late", async (hookDelay) => {
    const [author, one] = [await member(), scripted("gemini", { hookDelay })];
    await one.hooks(author);
    await eraseFirst(author);
    await one.backfill(author);
    expect(await pairs()).toEqual([]);
  });

  it("though a teammate resumed the conversation, whose own turn is kept", async () => {
    const [author, teammate, one] = [await member(), await member(), scripted("gemini")];
    const later = scripted("gemini", { chat: one.chat, start: 300, prompt: "And now?" });
    await one.hooks(author);
    await later.hooks(teammate);
    await eraseFirst(author);
    for (const person of [teammate, author]) await one.backfill(person);
    await later.backfill(teammate);
    expect(await pairs()).toEqual([["And now?", "Because."]]);
  });
});

describe.each(["hooks", "backfill"])("a Cursor chat that came by %s", (way) => {
  it.each(["id", "conversation"])("and was erased by its %s does not come back as its duplicate", async (how) => {
    const [author, one] = [await member(), scripted("cursor")];
    await one[way](author);
    await (how === "id" ? eraseFirst(author) : erase(author, `?conversation_id=${one.chat}`));
    await scripted("cursor").backfill(author);
    expect(await pairs()).toEqual([]);
    const later = { started_at: ago(-HOUR) };
    advance(2 * HOUR);
    await scripted("cursor", later).backfill(author);
    expect(await pairs()).toEqual([PAIR]);
  });

  it("stays erased though its duplicate is made later, while its hooks can capture the same words anew", async () => {
    const words = { prompt: "Why does the narwhal's invoice total differ?", answer: "It is rounded twice." };
    const author = await member();
    await scripted("cursor", words)[way](author);
    await eraseFirst(author);
    advance(HOUR);
    expect(await scripted("cursor", { ...words, started_at: ago(0) }).backfill(author)).toMatchObject({ erased: 1 });
    await author.laptop.sendAll(turn().pair(words.prompt, words.answer));
    expect(await pairs()).toEqual([[words.prompt, words.answer]]);
  });
});
